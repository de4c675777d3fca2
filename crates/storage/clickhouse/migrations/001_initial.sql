-- An id is a UUID as one big-endian number, which sorts by age as the type UUID does not, and 0
-- for none. A minute is the number of whole minutes since 1970. A partition is 30 days.
-- Any statement here may run again, and beside another process's.

-- A batch to a row, perhaps more than once, until a step has counted it: steps.rs. Its rows are soon
-- dropped, so large parts are not worth merging.
CREATE TABLE IF NOT EXISTS inbox (
    arrived  DateTime DEFAULT now(),
    made     UInt32,
    id       UInt128,
    claimant UInt64, -- the one writer who may count it, or 0
    size     UInt32,
    link     Array(UInt128),
    domain   Array(String),
    code     Array(String),
    owner    Array(UInt128),
    minute   Array(UInt32),
    is_bot   Array(Bool),
    visitor  Array(UInt32),
    ordinal  Array(UInt64), -- of a click that a copy brings, among its link's, from 1
    traits   Array(Array(String))
) ENGINE = MergeTree
PARTITION BY intDiv(toUInt32(arrived), 600) ORDER BY (made, id)
TTL arrived + INTERVAL 8 DAY
SETTINGS index_granularity = 16, ttl_only_drop_parts = 1,
         max_bytes_to_merge_at_max_space_in_pool = 16000000;

-- Only the highest version matters. It is odd while a step is open.
CREATE TABLE IF NOT EXISTS steps (
    version UInt64,
    planner UInt64,
    batches Array(Tuple(UInt32, UInt128)),
    since   DateTime64(3) DEFAULT now64(3)
) ENGINE = ReplacingMergeTree(version) ORDER BY tuple()
SETTINGS non_replicated_deduplication_window = 10000;

-- The batches that have been counted.
CREATE TABLE IF NOT EXISTS batches (
    made UInt32,
    id   UInt128
) ENGINE = ReplacingMergeTree PARTITION BY intDiv(made, 43200) ORDER BY (made, id);

CREATE TABLE IF NOT EXISTS clicks (
    link     UInt128,
    minute   UInt32 CODEC(Delta, LZ4),
    is_bot   Bool,
    visitor  UInt32,
    country  LowCardinality(String),
    region   LowCardinality(String),
    city     LowCardinality(String),
    referrer LowCardinality(String),
    device   LowCardinality(String),
    browser  LowCardinality(String),
    os       LowCardinality(String),
    source   LowCardinality(String),
    variant  LowCardinality(String)
) ENGINE = MergeTree PARTITION BY intDiv(minute, 43200) ORDER BY (link, minute)
SETTINGS non_replicated_deduplication_window = 10000;

-- Facet 0 is the totals, over spans of 1, 15 and 1440 minutes. Facets 1 to 9 are the breakdowns, in
-- the order of the columns above, over spans of 15 and 1440.
CREATE TABLE IF NOT EXISTS rollups (
    link   UInt128,
    span   UInt16,
    facet  UInt8,
    minute UInt32 CODEC(Delta, LZ4),
    value  String,
    people SimpleAggregateFunction(sum, UInt64),
    bots   SimpleAggregateFunction(sum, UInt64)
) ENGINE = AggregatingMergeTree
PARTITION BY intDiv(minute, 43200) ORDER BY (link, span, facet, minute, value)
SETTINGS non_replicated_deduplication_window = 10000;

-- Over spans of 15 and 1440. A sketch is exact up to some thousands.
CREATE TABLE IF NOT EXISTS visitors (
    link   UInt128,
    span   UInt16,
    minute UInt32,
    sketch AggregateFunction(uniqCombined(17), UInt32)
) ENGINE = AggregatingMergeTree PARTITION BY intDiv(minute, 43200) ORDER BY (link, span, minute)
SETTINGS non_replicated_deduplication_window = 10000, index_granularity_bytes = 1048576;

CREATE TABLE IF NOT EXISTS links (
    link           UInt128,
    domain         SimpleAggregateFunction(anyLast, String),
    code           SimpleAggregateFunction(anyLast, String),
    -- A version and the owner.
    ownership      SimpleAggregateFunction(max, Tuple(UInt64, UInt128)),
    last_minute    SimpleAggregateFunction(max, UInt32),
    counted_people SimpleAggregateFunction(sum, UInt64),
    counted_bots   SimpleAggregateFunction(sum, UInt64),
    -- The lifetime totals in the store that was copied, and the last ordinal that has come from it.
    copied_people  SimpleAggregateFunction(max, UInt64),
    copied_bots    SimpleAggregateFunction(max, UInt64),
    copied_through SimpleAggregateFunction(max, UInt64),
    -- When a total was imported, and the total. The first one stays.
    import         SimpleAggregateFunction(min, Tuple(Int64, UInt64))
) ENGINE = AggregatingMergeTree ORDER BY link
SETTINGS non_replicated_deduplication_window = 10000, index_granularity = 1024;

CREATE VIEW IF NOT EXISTS link_totals AS
SELECT link, domain, code, ownership.2 AS owner, last_minute,
       counted_people + copied_people + import.2 AS people, counted_bots + copied_bots AS bots
FROM links FINAL;

-- The hosts that have been seen, by their sipHash64.
CREATE TABLE IF NOT EXISTS referrers (
    hash UInt64
) ENGINE = ReplacingMergeTree ORDER BY hash;

-- So that a later pass of a copy does not bring them back.
CREATE TABLE IF NOT EXISTS forgotten (
    link UInt128
) ENGINE = ReplacingMergeTree ORDER BY link;

-- The links of a report that has too many for a parameter.
CREATE TABLE IF NOT EXISTS selections (
    id   UInt128,
    link UInt128,
    made DateTime DEFAULT now()
) ENGINE = MergeTree PARTITION BY toStartOfHour(made) ORDER BY (id, link)
TTL made + INTERVAL 1 HOUR
SETTINGS ttl_only_drop_parts = 1;
