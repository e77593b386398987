-- The sealed parts of a few neighbouring transactions of one block, from the position first to last. They lie apart
-- from the frames, which hold only what is public and never change. An erasure rewrites a row.
CREATE TABLE parts (
    first      bigint PRIMARY KEY,
    last       bigint  NOT NULL,
    -- What packed unpacks to, by which readers size their pages.
    size_bytes integer NOT NULL,
    packed     bytea   NOT NULL
) WITH (toast_tuple_target = 8160, autovacuum_analyze_threshold = 2000000000);
ALTER TABLE parts ALTER packed SET STORAGE EXTERNAL;

-- The transactions whose postings in the index still name keys that have been erased. The indexer rewrites their runs.
CREATE TABLE index_stale (
    number   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    position bigint NOT NULL
);
