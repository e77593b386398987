-- A webhook's own headers, as a JSON object. They are as secret as its signing key.
ALTER TABLE subscriptions ADD headers text NOT NULL DEFAULT '{}';
