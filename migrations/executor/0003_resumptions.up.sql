-- Each time that the ledger went on from a copy of its database. The executor records every row in a
-- transaction as soon as the rules allow, and until then a crash must not make it forget one.
CREATE TABLE resumptions (
    after_block bigint PRIMARY KEY,
    -- The newest block that is known to be lost. Both are zero where none is.
    lost_block  bigint NOT NULL,
    lost_id     bytea  NOT NULL
);
