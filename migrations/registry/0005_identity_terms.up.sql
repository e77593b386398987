-- Terms for organisations, controllers and proposals. No stored record has any of them, so the index stays as it is.
CREATE OR REPLACE FUNCTION search_terms(kind text, name text, record jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT kind || ' name ' || substr(name, i, 3) FROM generate_series(1, length(name) - 2) AS i
            WHERE kind <> 'proposal'
        UNION ALL SELECT kind || ' role ' || (held ->> 'role')
            FROM jsonb_array_elements(nullif(record -> 'roles', 'null')) AS held
        UNION ALL SELECT kind || ' member ' || jsonb_array_elements_text(nullif(record -> 'members', 'null'))
        UNION ALL SELECT kind || ' owner ' || jsonb_array_elements_text(nullif(record -> 'owners', 'null'))
        UNION ALL SELECT kind || ' owner ' || (record ->> 'owner') WHERE kind = 'contract'
        UNION ALL SELECT kind || ' policy ' || (record ->> 'policy') WHERE kind = 'contract'
        UNION ALL SELECT kind || ' disabled ' || (record ? 'disabled') WHERE kind = 'contract'
        UNION ALL SELECT kind || ' organisation ' || (record ->> 'organisation') WHERE record ? 'organisation'
        UNION ALL SELECT kind || ' controller ' || jsonb_array_elements_text(record -> 'control' -> 'accounts')
        UNION ALL SELECT kind || ' account ' || (record ->> 'account') WHERE kind = 'proposal'
        UNION ALL SELECT kind || ' status ' || (record ->> 'status') WHERE kind = 'proposal')
$$;
