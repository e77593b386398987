-- A searchable copy of the ledger's accounts, contracts and groups. Deleting the row of progress
-- makes the registry build it again from block 1.
CREATE TABLE records (
    kind      text             NOT NULL,
    name      text COLLATE "C" NOT NULL,
    record    jsonb            NOT NULL,
    block_num bigint           NOT NULL,
    PRIMARY KEY (kind, name)
);
CREATE INDEX records_content ON records USING gin (record jsonb_path_ops);

CREATE TABLE progress (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    block_num bigint NOT NULL,
    block_id  bytea  NOT NULL
);

-- The one thing here that no block holds. unsettled_since is set until the ledger is known to list the item.
CREATE TABLE payloads (
    ledger          text  NOT NULL,
    group_name      text  NOT NULL,
    hash            bytea NOT NULL,
    payload         bytea NOT NULL,
    unsettled_since timestamptz,
    PRIMARY KEY (ledger, group_name, hash)
);
CREATE INDEX payloads_unsettled ON payloads (unsettled_since) WHERE unsettled_since IS NOT NULL;
