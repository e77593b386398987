-- Rows are locked in this order: a leader, then its follows.

-- A replica holds its leaders for as long as its lease runs.
CREATE TABLE replicas (
    id          text PRIMARY KEY,
    lease_until timestamptz NOT NULL
);

CREATE TABLE leaders (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    venue          text        NOT NULL,
    account        text        NOT NULL,
    holder         text        NOT NULL DEFAULT '',
    -- Raised by every claim. A write under an older one is refused.
    epoch          bigint      NOT NULL DEFAULT 0,
    -- Raised whenever an owner changes one of its follows.
    revision       bigint      NOT NULL DEFAULT 0,
    seq            bigint      NOT NULL DEFAULT 0,
    cursor_time    timestamptz NOT NULL DEFAULT 'epoch',
    floor_time     timestamptz NOT NULL DEFAULT 'epoch',
    outside_window bigint      NOT NULL DEFAULT 0,
    status         json        NOT NULL DEFAULT '{}',
    UNIQUE (venue, account)
);

-- The seen keys, and the queue of each follow.
CREATE TABLE fills (
    leader_id bigint      NOT NULL,
    seq       bigint      NOT NULL,
    key       bytea       NOT NULL,
    time      timestamptz NOT NULL,
    fill      json        NOT NULL,
    PRIMARY KEY (leader_id, seq),
    UNIQUE (leader_id, key)
);

CREATE TABLE follows (
    num        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id         text        NOT NULL UNIQUE,
    format     smallint    NOT NULL DEFAULT 1,
    owner      text        NOT NULL,
    leader_id  bigint      NOT NULL REFERENCES leaders,
    follower   text        NOT NULL,
    quote      text        NOT NULL,
    mode       text        NOT NULL,
    state      text        NOT NULL,
    -- False once it is stopped and has nothing left to finish.
    working    boolean     NOT NULL,
    revision   bigint      NOT NULL,
    created_at timestamptz NOT NULL,
    since      timestamptz NOT NULL,
    settings   json        NOT NULL,
    -- Positions, totals and the intent of each order under way.
    progress   json        NOT NULL,
    sealed_key bytea
) WITH (fillfactor = 45);
CREATE INDEX follows_of_owner ON follows (owner, num);
CREATE INDEX follows_changed ON follows (leader_id, revision);
CREATE INDEX follows_working ON follows (leader_id) WHERE working;
CREATE UNIQUE INDEX follows_live_once ON follows (follower, leader_id) WHERE working AND mode = 'live';

CREATE TABLE journal (
    follow_num bigint NOT NULL,
    num        bigint NOT NULL,
    record     json   NOT NULL,
    PRIMARY KEY (follow_num, num)
);

CREATE TABLE samples (
    follow_num bigint      NOT NULL,
    num        bigint      NOT NULL,
    time       timestamptz NOT NULL,
    sample     json        NOT NULL,
    PRIMARY KEY (follow_num, num)
);

CREATE TABLE idempotent_writes (
    scope      bytea PRIMARY KEY,
    request    bytea       NOT NULL,
    status     smallint    NOT NULL,
    location   text        NOT NULL,
    body       bytea,
    created_at timestamptz NOT NULL
);
CREATE INDEX idempotent_writes_age ON idempotent_writes (created_at);
