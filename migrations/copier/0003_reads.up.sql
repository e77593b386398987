-- An owner may have any number of stopped follows, which a list of the others must not walk through.
CREATE INDEX follows_by_state ON follows (owner, state, num);
-- Finds the two ends of a chart.
CREATE INDEX samples_by_time ON samples (follow_num, time, num);
