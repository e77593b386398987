-- From here on chunks may be of version 2, which release 1 cannot read. This step makes it refuse the schema.
COMMENT ON COLUMN chunks.data IS 'A byte of version, then blocks: 1 is S2, and 2 is Zstandard';
