-- All here is derived from the blocks and the state, and can be made again. Analysts read it through the views in
-- the schemas reports and reports_sealed, and have no right on this one. The executor adds three tables and two views
-- for each collection (services/executor/internal/reports).
CREATE SCHEMA IF NOT EXISTS reports;
CREATE SCHEMA IF NOT EXISTS reports_sealed;

-- How far each part has followed the blocks. A writer locks its row first.
CREATE TABLE progress (
    part       text PRIMARY KEY,
    -- Whoever opens a part chooses a new one, which fences off the writer before.
    writer     text   NOT NULL DEFAULT '',
    block_num  bigint NOT NULL DEFAULT 0,
    -- If the ledger's block of that number has another id, the part is made again.
    block_id   bytea  NOT NULL DEFAULT '',
    block_time timestamptz,
    -- The head when the part was begun. It is null while the part is switched off.
    ready_from bigint
);
INSERT INTO progress (part) VALUES ('collections'), ('transactions'), ('events');

-- A row for each version of a collection's declaration that has tables.
CREATE TABLE collections (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    contract     text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    view_name    text COLLATE "C" NOT NULL,
    abi_hash     bytea   NOT NULL,
    declaration  text    NOT NULL,
    -- The last key that has been copied from the state. It is null until the tables exist.
    filled_up_to text,
    filled       boolean NOT NULL DEFAULT false,
    migrating    boolean NOT NULL DEFAULT false,
    -- The last block that was written to its tables. They may hold rows of blocks up to ready_from.
    block_num    bigint  NOT NULL DEFAULT 0,
    ready_from   bigint  NOT NULL DEFAULT 0,
    -- Its views point at its tables.
    published    boolean NOT NULL DEFAULT false,
    -- Another row has replaced it, and its tables are to be dropped.
    retired      boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX collections_name ON collections (contract, name) WHERE NOT retired;

-- obstacle is null where a collection's tables hold exactly the state after block_num.
CREATE VIEW readiness AS
SELECT id, greatest(c.block_num, p.block_num) AS block_num, CASE
    WHEN migrating AND NOT retired THEN 'its contract is migrating'
    WHEN retired OR NOT filled OR c.ready_from > greatest(c.block_num, p.block_num) THEN 'it is being filled'
END AS obstacle
FROM collections c JOIN progress p ON p.part = 'collections';

CREATE VIEW part_readiness AS
SELECT part, block_num, block_time, CASE
    WHEN ready_from IS NULL THEN 'it is switched off; see the setting --report-' || part
    WHEN ready_from > block_num THEN format('it is being filled, and has block %s of %s', block_num, ready_from)
END AS obstacle
FROM progress;

-- A view fails with this, where it would otherwise show a part of its rows as if they were all.
CREATE FUNCTION require_ready(view_name text, obstacle text) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF obstacle IS NOT NULL THEN
        RAISE EXCEPTION '% cannot be read now: %', view_name, obstacle
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;
    RETURN true;
END $$;

-- Postgres's operators fail on a value that holds \u0000 anywhere. jsonb would also fail on a huge number.
CREATE FUNCTION readable_json(value text) RETURNS json LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT (CASE WHEN strpos(value, E'\\u0000') = 0 THEN value
    ELSE replace(replace(value, E'\\\\', E'\\u005c'), E'\\u0000', E'\\ufffd') END)::json $$;

-- These grow with the ledger. They are only appended to, and a B-tree would cost more than their rows do.
CREATE TABLE transactions (
    position  bigint      NOT NULL,
    block_num bigint      NOT NULL,
    time      timestamptz NOT NULL,
    id        bytea       NOT NULL,
    sender    text COLLATE "C" NOT NULL,
    status    text COLLATE "C" NOT NULL,
    contract  text COLLATE "C" NOT NULL,
    action    text COLLATE "C" NOT NULL,
    error     text COLLATE "C" NOT NULL
) WITH (autovacuum_analyze_threshold = 1000000, autovacuum_vacuum_insert_threshold = 1000000);
CREATE INDEX transactions_range ON transactions USING brin (position, block_num, time) WITH (autosummarize = on);

CREATE TABLE events (
    position       bigint      NOT NULL,
    block_num      bigint      NOT NULL,
    time           timestamptz NOT NULL,
    transaction_id bytea       NOT NULL,
    number         bigint      NOT NULL,
    contract       text COLLATE "C" NOT NULL,
    event          text COLLATE "C" NOT NULL,
    args           text        NOT NULL
) WITH (autovacuum_analyze_threshold = 1000000, autovacuum_vacuum_insert_threshold = 1000000);
CREATE INDEX events_range ON events USING brin (position, block_num, time) WITH (autosummarize = on);

-- Sealed rows have tables of their own: a condition in a view would not keep them from a reader's functions.
CREATE TABLE sealed_events (LIKE events, audience text NOT NULL);
CREATE INDEX sealed_events_position ON sealed_events (position);
CREATE INDEX sealed_events_range ON sealed_events USING brin (block_num, time) WITH (autosummarize = on);
-- Statistics would keep samples of erased events.
ALTER TABLE sealed_events ALTER args SET STATISTICS 0;

CREATE VIEW reports.progress AS
SELECT part, block_num, block_time, obstacle IS NULL AS ready FROM part_readiness;

CREATE VIEW reports.collections AS
SELECT contract, name, view_name AS table_name, obstacle IS NULL AND published AS ready, readiness.block_num
FROM collections JOIN readiness USING (id) WHERE NOT retired;

CREATE VIEW reports.transactions AS
SELECT position, block_num, time, encode(id, 'hex') AS id, sender, status, nullif(contract, '') AS contract,
    nullif(action, '') AS action, nullif(error, '') AS error
FROM transactions
WHERE require_ready('transactions', (SELECT obstacle FROM part_readiness WHERE part = 'transactions'));

CREATE VIEW reports.events AS
SELECT position, block_num, time, encode(transaction_id, 'hex') AS transaction_id, number, contract, event,
    readable_json(args) AS args
FROM events WHERE require_ready('events', (SELECT obstacle FROM part_readiness WHERE part = 'events'));

CREATE VIEW reports_sealed.events AS
SELECT position, block_num, time, encode(transaction_id, 'hex') AS transaction_id, number, contract, event,
    readable_json(args) AS args, string_to_array(audience, ',') AS _audience
FROM (SELECT *, NULL::text AS audience FROM events UNION ALL SELECT * FROM sealed_events) e
WHERE require_ready('events', (SELECT obstacle FROM part_readiness WHERE part = 'events'));
