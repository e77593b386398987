-- What each account's transactions have made the ledger keep, up to the block in stored_bytes_progress.
-- The executor counts it from the blocks, behind the commit, so an older ledger is counted when it is opened.
CREATE TABLE stored_bytes (
    account text COLLATE "C" PRIMARY KEY,
    bytes   bigint NOT NULL
);
CREATE INDEX stored_bytes_largest ON stored_bytes (bytes);

CREATE TABLE stored_bytes_progress (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    block_num bigint NOT NULL
);

-- The account whose transaction led to each scheduled action, by the action's key in sys.schedule.
CREATE TABLE schedule_payers (
    key     text COLLATE "C" PRIMARY KEY,
    account text NOT NULL
);
