-- One index replaces these tables. An executor or a validator builds it from the blocks when it starts.
DROP TABLE history, contract_activity;

-- A run holds all postings of the transactions from first up to size.
CREATE TABLE index_runs (
    run        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- False while it is being written, and again once a larger run has replaced it.
    published  boolean NOT NULL DEFAULT false,
    first      bigint  NOT NULL DEFAULT 0,
    size       bigint  NOT NULL DEFAULT 0,
    size_bytes bigint  NOT NULL DEFAULT 0
);

-- A page is found by its last posting. Age is that posting's position, negated so that the newest is first.
CREATE TABLE index_pages (
    run      bigint NOT NULL,
    age      bigint NOT NULL,
    term     bytea  NOT NULL,
    postings bytea  NOT NULL,
    PRIMARY KEY (run, term, age)
) WITH (autovacuum_analyze_threshold = 1000000);
-- Pages are packed already, and four fit in one of Postgres's.
ALTER TABLE index_pages ALTER term SET STORAGE PLAIN, ALTER postings SET STORAGE PLAIN;

CREATE INDEX coordinations_status_requester ON coordinations ((status || ' ' || requester), sequence);
