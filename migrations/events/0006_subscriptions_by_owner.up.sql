-- An owner's list must not walk through everyone else's.
CREATE INDEX subscriptions_by_owner ON subscriptions (owner, name);
