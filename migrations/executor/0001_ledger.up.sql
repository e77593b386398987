-- Names and keys use the "C" collation, so that they sort by byte under any locale.
-- JSON is kept as text: jsonb would rewrite the bytes that were hashed.

-- The one row that every commit locks. Raising the epoch fences off an earlier executor.
CREATE TABLE head (
    one          boolean PRIMARY KEY DEFAULT true CHECK (one),
    ledger       text    NOT NULL,
    epoch        bigint  NOT NULL,
    block_num    bigint  NOT NULL,
    block_id     bytea   NOT NULL
);

-- Which executor is active. It is apart from the head so that renewing it never meets a commit.
CREATE TABLE lease (
    one        boolean PRIMARY KEY DEFAULT true CHECK (one),
    holder     text        NOT NULL, -- the application_name of its connections
    url        text        NOT NULL,
    expires_at timestamptz NOT NULL
);
INSERT INTO lease (holder, url, expires_at) VALUES ('nobody', '', '-infinity');

-- Lets a block's checks fail its transaction without a round trip for each.
CREATE FUNCTION require(holds boolean, broken text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE EXCEPTION '%', broken;
    END IF;
END $$;

CREATE TABLE blocks (
    block_num  bigint PRIMARY KEY,
    format     smallint    NOT NULL,
    id         bytea       NOT NULL,
    previous   bytea       NOT NULL,
    block_time timestamptz NOT NULL,
    first      bigint      NOT NULL UNIQUE,
    size       bigint      NOT NULL,
    root       bytea       NOT NULL,
    -- The length of its bodies and receipts together, by which readers size their pages.
    size_bytes bigint      NOT NULL,
    checkpoint text        NOT NULL,
    -- The Merkle hashes that this block's leaves add, 32 bytes each, in tlog's storage order.
    log_hashes bytea       NOT NULL,
    votes      text
);
-- Hashes do not compress, and uncompressed they can be read by slice.
ALTER TABLE blocks ALTER log_hashes SET STORAGE EXTERNAL;

-- Checkpoints with enough cosignatures to make their blocks, and all before them, irreversible.
CREATE TABLE cosigned (
    block_num  bigint PRIMARY KEY,
    checkpoint text NOT NULL
);

CREATE TABLE transactions (
    position  bigint PRIMARY KEY,
    block_num bigint NOT NULL,
    id        bytea  NOT NULL,
    -- A hash of sender and nonce, for signed transactions. Its index refuses replays.
    nonce     uuid,
    sender    text COLLATE "C" NOT NULL,
    body      text   NOT NULL,
    receipt   text   NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE UNIQUE INDEX transactions_id ON transactions (id);
CREATE UNIQUE INDEX transactions_nonce ON transactions (nonce) WHERE nonce IS NOT NULL;
CREATE INDEX transactions_sender ON transactions (sender, position);

-- Which transactions ran a contract: a row per block is far cheaper than an index entry each.
CREATE TABLE contract_activity (
    contract  text COLLATE "C" NOT NULL,
    first     bigint   NOT NULL,
    positions bigint[] NOT NULL,
    PRIMARY KEY (contract, first)
);

-- A row's position is that of the transaction that wrote it, and serves as its version.
CREATE TABLE state (
    position  bigint NOT NULL,
    block_num bigint NOT NULL,
    contract  text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL,
    value     text   NOT NULL,
    PRIMARY KEY (contract, key)
) WITH (fillfactor = 70); -- room for updates that touch no index

CREATE TABLE history (
    position  bigint NOT NULL,
    block_num bigint NOT NULL,
    contract  text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL,
    value     text, -- null where the key was deleted
    PRIMARY KEY (contract, key, position)
);

-- Transactions that outlasted their caller's wait.
CREATE TABLE pending (
    id          bytea PRIMARY KEY,
    format      smallint    NOT NULL,
    body        text        NOT NULL,
    auth        text        NOT NULL,
    key_id      text        NOT NULL,
    -- The scope and request of its row in idempotency_keys, if it has one.
    scope       bytea,
    request     bytea,
    accepted_at timestamptz NOT NULL
);

CREATE TABLE idempotency_keys (
    -- A hash of the sender and the key.
    scope      bytea PRIMARY KEY,
    request    bytea       NOT NULL,
    id         bytea       NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX idempotency_keys_age ON idempotency_keys (created_at);

-- Every statement goes by an index whatever the statistics say, so gathering them is not worth a
-- pass over the largest tables while they grow.
ALTER TABLE transactions SET (autovacuum_analyze_threshold = 1000000, autovacuum_vacuum_insert_threshold = 1000000);
ALTER TABLE history SET (autovacuum_analyze_threshold = 1000000, autovacuum_vacuum_insert_threshold = 1000000);
