-- A replica holds its row while it delivers. Deleting an expired row frees that replica's subscriptions.
CREATE TABLE leases (
    holder     text PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

CREATE TABLE subscriptions (
    name       text COLLATE "C" PRIMARY KEY,
    owner      text        NOT NULL,
    -- JSON, kept as text because jsonb cannot hold \u0000.
    sink       text        NOT NULL,
    filter     text        NOT NULL,
    secret     text        NOT NULL,
    paused     boolean     NOT NULL,
    -- Every edit raises revision, which restarts the delivery.
    revision   bigint      NOT NULL DEFAULT 1,
    -- A rewind begins a new epoch, at origin. Progress made in an earlier one is not saved.
    epoch      text        NOT NULL,
    origin     text        NOT NULL,
    cursor     text        NOT NULL,
    -- The sink's own position when cursor was saved.
    mark       bigint      NOT NULL DEFAULT 0,
    failures   integer     NOT NULL DEFAULT 0,
    last_error text        NOT NULL DEFAULT '',
    holder     text REFERENCES leases ON DELETE SET NULL,
    created_at timestamptz NOT NULL
);
