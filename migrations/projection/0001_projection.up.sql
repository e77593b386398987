-- All here is derived from the blocks and the state, and can be made again. Analysts read it through the views in
-- the schemas reports and reports_sealed, and have no right on this one. The executor adds three tables and two views
-- for each collection (services/executor/internal/reports).
DO $$ BEGIN
    -- Postgres asks for the right to create a schema even where it exists, and a DBA may have made these.
    IF to_regnamespace('reports') IS NULL THEN CREATE SCHEMA reports; END IF;
    IF to_regnamespace('reports_sealed') IS NULL THEN CREATE SCHEMA reports_sealed; END IF;
END $$;

-- How far each part has followed the blocks. A writer locks its row first.
CREATE TABLE progress (
    part       text PRIMARY KEY,
    -- The term that writes it, which fences off earlier ones.
    epoch      bigint NOT NULL DEFAULT 0,
    block_num  bigint NOT NULL DEFAULT 0,
    -- If the ledger's block of that number has another id, the part is made again.
    block_id   bytea  NOT NULL DEFAULT '',
    block_time timestamptz,
    -- The head when the part was begun.
    ready_from bigint NOT NULL DEFAULT 0,
    -- The tables that it fills. It is made again when a setting changes them.
    tables     text[] NOT NULL DEFAULT '{}'
);
INSERT INTO progress (part) VALUES ('collections'), ('history');

-- A row for each version of a collection's declaration that has tables.
CREATE TABLE collections (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    contract     text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    view_name    text COLLATE "C" NOT NULL,
    declaration  text    NOT NULL,
    migrating    boolean NOT NULL,
    -- The last key that has been copied from the state. It is null until the tables exist.
    filled_up_to text,
    filled       boolean NOT NULL DEFAULT false,
    -- Its tables may hold rows of blocks up to this one.
    ready_from   bigint  NOT NULL,
    -- Its views point at its tables.
    published    boolean NOT NULL DEFAULT false,
    -- Its tables are no longer written, and are to be dropped.
    retired      boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX collections_name ON collections (contract, name) WHERE NOT retired;

-- obstacle is null where a collection's tables hold exactly the state after block_num.
CREATE VIEW readiness AS
SELECT id, block_num, CASE
    WHEN migrating AND NOT retired THEN 'its contract is migrating'
    WHEN retired OR NOT filled OR c.ready_from > block_num THEN 'it is being filled'
END AS obstacle
FROM collections c JOIN progress ON part = 'collections';

CREATE VIEW history_readiness AS
SELECT name, block_num, block_time, CASE
    WHEN name <> ALL (tables) THEN 'it is switched off; see the setting --report-' || name
    WHEN ready_from > block_num THEN format('it is being filled, and has block %s of %s', block_num, ready_from)
END AS obstacle
FROM progress, unnest('{transactions,events}'::text[]) AS name WHERE part = 'history';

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

CREATE VIEW reports.progress AS
SELECT part AS name, block_num, block_time, true AS ready FROM progress WHERE part = 'collections'
UNION ALL SELECT name, block_num, block_time, obstacle IS NULL FROM history_readiness;

CREATE VIEW reports.collections AS
SELECT contract, name, view_name AS table_name, obstacle IS NULL AND published AS ready, block_num
FROM collections JOIN readiness USING (id) WHERE NOT retired;

CREATE VIEW reports.transactions AS
SELECT position, block_num, time, encode(id, 'hex') AS id, sender, status, nullif(contract, '') AS contract,
    nullif(action, '') AS action, nullif(error, '') AS error
FROM transactions
WHERE (SELECT require_ready(name, obstacle) FROM history_readiness WHERE name = 'transactions');

CREATE VIEW reports.events AS
SELECT position, block_num, time, encode(transaction_id, 'hex') AS transaction_id, number, contract, event,
    readable_json(args) AS args
FROM events WHERE (SELECT require_ready(name, obstacle) FROM history_readiness WHERE name = 'events');
