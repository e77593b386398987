-- An item's hash is salted, so that nobody can find its payload by guessing. Both columns go when the
-- payload is erased. They are empty for an item whose hash is the payload's bare SHA-256.
ALTER TABLE payloads ADD salt text NOT NULL DEFAULT '';
-- The payload's bare SHA-256, by which a payload that is posted again finds its item.
ALTER TABLE payloads ADD digest bytea;
CREATE INDEX payloads_digest ON payloads (digest) WHERE digest IS NOT NULL;
