-- What a search can find a record by: each three letters in a row of its name, and whatever a list's filter tests.
-- Every term begins with the kind, so that a search among few records does not pay for the many of another.
CREATE FUNCTION search_terms(kind text, name text, record jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT kind || ' name ' || substr(name, i, 3) FROM generate_series(1, length(name) - 2) AS i
        UNION ALL SELECT kind || ' role ' || (held ->> 'role')
            FROM jsonb_array_elements(nullif(record -> 'roles', 'null')) AS held
        UNION ALL SELECT kind || ' member ' || jsonb_array_elements_text(nullif(record -> 'members', 'null'))
        UNION ALL SELECT kind || ' owner ' || jsonb_array_elements_text(nullif(record -> 'owners', 'null'))
        UNION ALL SELECT kind || ' owner ' || (record ->> 'owner') WHERE kind = 'contract'
        UNION ALL SELECT kind || ' policy ' || (record ->> 'policy') WHERE kind = 'contract'
        UNION ALL SELECT kind || ' disabled ' || (record ? 'disabled') WHERE kind = 'contract')
$$;

DROP INDEX records_content;
-- Every search reads the whole list of pending entries, so it is kept to a few pages.
CREATE INDEX records_terms ON records USING gin (search_terms(kind, name, record)) WITH (gin_pending_list_limit = 64);
