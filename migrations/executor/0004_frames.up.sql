-- Transactions move into packed frames. This only makes the tables: the executor then packs the rows of the two
-- that are renamed here, a few blocks at a time, and drops those (pgstore/upgrade.go).

-- An executor of release 1 may be running, or standing by. It must neither commit nor take the lease again.
UPDATE head SET epoch = epoch + 1;
UPDATE lease SET holder = 'nobody';
ALTER TABLE lease ADD CONSTRAINT "a newer release has upgraded this database; run that release"
    CHECK (holder !~ '^indenture-executor-[A-Z2-7]+$');

ALTER TABLE blocks RENAME TO unpacked_blocks;
ALTER INDEX blocks_pkey RENAME TO unpacked_blocks_pkey;
ALTER TABLE unpacked_blocks DROP CONSTRAINT blocks_first_key;
ALTER TABLE transactions RENAME TO unpacked_transactions;
-- This makes room for the frames.
DROP INDEX transactions_id, transactions_nonce, transactions_sender;

CREATE TABLE blocks (
    block_num  bigint PRIMARY KEY,
    block_time timestamptz NOT NULL,
    first      bigint      NOT NULL UNIQUE,
    size       bigint      NOT NULL,
    -- The length of its bodies and receipts together, by which readers size their pages.
    size_bytes bigint      NOT NULL,
    format     smallint    NOT NULL,
    id         bytea       NOT NULL,
    previous   bytea       NOT NULL,
    root       bytea       NOT NULL,
    checkpoint text        NOT NULL,
    -- The Merkle hashes over 16 leaves or more that this block completes, 32 bytes each, in tlog's storage order.
    log_hashes bytea       NOT NULL,
    -- The short hash of each transaction's nonce, 7 bytes each.
    nonces     bytea       NOT NULL,
    votes      text
);

-- A frame holds a few neighbouring transactions of one block, with their receipts.
CREATE TABLE frames (
    first     bigint PRIMARY KEY,
    block_num bigint NOT NULL,
    -- Set for one large transaction, so that a proof of its neighbour need not read it.
    leaf_hash bytea,
    packed    bytea  NOT NULL,
    -- Set with leaf_hash, so that refusing a replay need not read it either: its id, and its nonce's key if signed.
    identity  bytea
) WITH (toast_tuple_target = 8160);

-- The short hashes of blocks.nonces in sorted order, each with its position in 5 bytes. A row has those from its
-- low up to the next row's. It has a page to itself, where its next version fits too.
CREATE TABLE nonces (
    low     bigint PRIMARY KEY,
    entries bytea  NOT NULL
) WITH (fillfactor = 10, toast_tuple_target = 8160);
INSERT INTO nonces VALUES (0, '');

-- How many transactions the table nonces covers. The executor holds the later ones' hashes in memory.
CREATE TABLE nonces_merged (
    one  boolean PRIMARY KEY DEFAULT true CHECK (one),
    size bigint  NOT NULL
);
INSERT INTO nonces_merged (size) VALUES (0);

-- Postgres cannot compress these any further, and uncompressed they can be read by slice.
ALTER TABLE blocks ALTER log_hashes SET STORAGE EXTERNAL, ALTER nonces SET STORAGE EXTERNAL;
ALTER TABLE frames ALTER packed SET STORAGE EXTERNAL;
ALTER TABLE nonces ALTER entries SET STORAGE EXTERNAL;

-- Every statement goes by an index whatever the statistics say, so gathering them is not worth reading the
-- largest tables every minute.
ALTER TABLE frames SET (autovacuum_analyze_threshold = 2000000000);
ALTER TABLE nonces SET (autovacuum_analyze_threshold = 2000000000);
ALTER TABLE state SET (autovacuum_analyze_threshold = 10000000);
