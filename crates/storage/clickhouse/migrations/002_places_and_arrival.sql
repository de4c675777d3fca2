-- Any statement here may run again, and beside another process's.

-- Orders a link's clicks within a minute: steps/fold.rs. It is 0 for the clicks from before this
-- migration.
ALTER TABLE clicks ADD COLUMN IF NOT EXISTS arrival UInt64 DEFAULT 0 CODEC(Delta, LZ4);

-- The rollups of those clicks do not say which country a city is in, and are replaced day by day
-- from this minute backwards: places.rs.
INSERT INTO hopwell_facts (name, value)
SELECT 'places_rebuilt_from', if(count() = 0, 0, max(minute) + 1440)
FROM rollups WHERE span = 1440 AND facet = 2;

-- What one country's clicks on a busy link add up to in one day: country_days.rs. The arrays have an
-- element for each quarter hour, as facet 0, and for each value of every other facet.
CREATE TABLE IF NOT EXISTS country_days (
    link    UInt128,
    folded  String, -- the country in lower case
    minute  UInt32, -- the day's first
    clicks  UInt64, -- of the whole day, from all countries, when the row was made
    facets  Array(UInt8),
    starts  Array(UInt32),
    texts   Array(String),
    people  Array(UInt64),
    bots    Array(UInt64),
    sketch  AggregateFunction(uniqCombined(17), UInt32)
) ENGINE = ReplacingMergeTree(clicks)
PARTITION BY intDiv(minute, 43200) ORDER BY (link, folded, minute)
SETTINGS index_granularity = 16;
