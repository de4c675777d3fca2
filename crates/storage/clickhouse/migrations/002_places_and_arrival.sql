-- Any statement here may run again, and beside another process's.

-- Orders a link's clicks within a minute: steps/fold.rs. It is 0 for the clicks from before this
-- migration.
ALTER TABLE clicks ADD COLUMN IF NOT EXISTS arrival UInt64 DEFAULT 0 CODEC(Delta, LZ4);

-- The rollups of those clicks do not say which country a city is in, and are replaced day by day
-- from this minute backwards: places.rs.
INSERT INTO hopwell_facts (name, value)
SELECT 'places_rebuilt_from', if(count() = 0, 0, max(minute) + 1440)
FROM rollups WHERE span = 1440 AND facet = 2;
