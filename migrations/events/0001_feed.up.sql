-- One row: the chunks hold exactly the blocks from oldest to head. Whoever changes them locks it first.
CREATE TABLE feed (
    singleton    boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    -- A rebuild raises it, which tells every replica to forget what it holds in memory.
    generation   bigint NOT NULL DEFAULT 1,
    ledger       text   NOT NULL DEFAULT '',
    oldest       bigint NOT NULL DEFAULT 1,
    head         bigint NOT NULL DEFAULT 0,
    head_id      bytea,
    irreversible bigint NOT NULL DEFAULT 0,
    bytes        bigint NOT NULL DEFAULT 0
);
INSERT INTO feed DEFAULT VALUES;

-- A run of blocks, so that a block with one transaction does not cost a row and a commit.
CREATE TABLE chunks (
    last_block   bigint PRIMARY KEY,
    last_time    timestamptz NOT NULL,
    loaded_bytes integer     NOT NULL,
    data         bytea       NOT NULL
);
-- The data is compressed already.
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;

CREATE TABLE tickets (
    hash       bytea PRIMARY KEY,
    account    text        NOT NULL,
    key_id     text        NOT NULL,
    -- Moves on while a stream uses the ticket, but never past ends_at.
    expires_at timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL
);
CREATE INDEX tickets_account ON tickets (account);

CREATE TABLE idempotent_writes (
    scope      bytea PRIMARY KEY,
    request    bytea       NOT NULL,
    status     smallint    NOT NULL,
    location   text        NOT NULL,
    body       bytea,
    created_at timestamptz NOT NULL
);
CREATE INDEX idempotent_writes_age ON idempotent_writes (created_at);
