CREATE TABLE coordinations (
    id          text COLLATE "C" PRIMARY KEY,
    sequence    bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    format      smallint NOT NULL,
    requester   text COLLATE "C" NOT NULL,
    -- The request, which never changes: owners authorise their legs by its id.
    plan        text     NOT NULL,
    status      text     NOT NULL,
    -- Written once, where it is null, before any participant hears of it.
    decision    text CHECK (decision IN ('commit', 'rollback')),
    -- What each participant has answered, in the plan's order.
    progress    text     NOT NULL,
    -- The run of the coordinator that may prepare it. Any other rolls it back.
    term        text     NOT NULL,
    rounds      integer  NOT NULL DEFAULT 0,
    -- When it next needs work, by the database's clock. Null while proposed, and once finished.
    due_at      timestamptz,
    created_at  timestamptz NOT NULL,
    decided_at  timestamptz,
    finished_at timestamptz
);
CREATE INDEX coordinations_due ON coordinations (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX coordinations_open ON coordinations (requester) WHERE finished_at IS NULL;
CREATE INDEX coordinations_status ON coordinations (status, sequence);
CREATE INDEX coordinations_requester ON coordinations (requester, sequence);

CREATE TABLE idempotent_writes (
    scope      bytea PRIMARY KEY,
    request    bytea       NOT NULL,
    status     smallint    NOT NULL,
    location   text        NOT NULL,
    body       bytea,
    created_at timestamptz NOT NULL
);
CREATE INDEX idempotent_writes_age ON idempotent_writes (created_at);
