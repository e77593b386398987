-- Progress in format 2 has targets. A follow in format 1 is converted when it is read.
ALTER TABLE follows ALTER format SET DEFAULT 2;

-- The retention of the records that are here already counts from now.
ALTER TABLE journal ADD stored_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE webhooks (
    follow_num bigint PRIMARY KEY REFERENCES follows,
    -- The URL and the secret, encrypted. The host is what an owner is shown of them.
    sealed     bytea       NOT NULL,
    host       text        NOT NULL,
    -- The alerts that the receiver has been told of, and how many messages it has taken.
    told       json        NOT NULL DEFAULT '[]',
    delivered  bigint      NOT NULL DEFAULT 0,
    -- Raised by each attempt and each change. An attempt's result is stored only under its own.
    attempt    bigint      NOT NULL DEFAULT 0,
    due_at     timestamptz NOT NULL DEFAULT now(),
    failures   integer     NOT NULL DEFAULT 0,
    last_error text        NOT NULL DEFAULT ''
);
