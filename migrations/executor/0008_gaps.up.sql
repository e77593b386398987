-- The contracts of which a validator, a replica or an import lacks sealed parts. An executor refuses to start on any.
CREATE TABLE gaps (
    contract  text COLLATE "C" PRIMARY KEY,
    -- The first block of which it lacks some.
    block_num bigint  NOT NULL,
    -- Whether those may include writes.
    stale     boolean NOT NULL
);

-- The names as which a replica has fetched its parts. When its account gains one, it fetches what it lacks.
CREATE TABLE fetched_as (
    one    boolean PRIMARY KEY DEFAULT true CHECK (one),
    viewer text NOT NULL
);
