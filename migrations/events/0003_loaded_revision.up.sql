-- The revision that the holder delivers. An edit is answered once this has caught up with it.
ALTER TABLE subscriptions ADD loaded_revision bigint NOT NULL DEFAULT 0;
