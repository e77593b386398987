-- Which key asked for the ticket, since a later key may take the same id. It is empty for older tickets.
ALTER TABLE tickets ADD key_digest text NOT NULL DEFAULT '';
