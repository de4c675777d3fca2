-- With a key, a link is forgotten only if that key has become a tombstone.
ALTER TABLE chores ADD COLUMN domain TEXT;
ALTER TABLE chores ADD COLUMN code TEXT;
