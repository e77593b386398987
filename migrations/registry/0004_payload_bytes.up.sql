-- Each payload counts toward the quota of the account that first posted it. Those of release 1 name no account.
ALTER TABLE payloads ADD account text NOT NULL DEFAULT '', ADD size integer NOT NULL DEFAULT 0;

CREATE TABLE payload_bytes (
    ledger  text   NOT NULL,
    account text   NOT NULL,
    bytes   bigint NOT NULL,
    PRIMARY KEY (ledger, account)
);
CREATE INDEX payload_bytes_largest ON payload_bytes (ledger, bytes);
