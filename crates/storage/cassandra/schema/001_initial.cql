-- Times are microseconds since 1970. Ids are the 16 bytes of a UUID. The default domain is ''.
-- Each statement must bear repeating. `$.` stands for the keyspace, and `$id` for the table's id.

-- All letter cases of a code share a partition, so one transaction decides between them.
CREATE TABLE IF NOT EXISTS $.links (
    domain  text,
    folded  text,
    code    text,
    alias   text STATIC, -- the spelling that holds every other, if there is one
    origin  tinyint,     -- 0 generated, 1 alias, 2 imported
    writer  bigint,      -- random, and how the last write recognises itself
    stamp   bigint,      -- rises with each version, and orders the writes to other tables
    fate    tinyint,     -- 1 deleted, 2 expired, and the columns below are then null
    link    text,        -- JSON
    version bigint,
    change  text,        -- JSON: the newest entry of its history
    spots   blob,        -- postcard: its rows in `lists`
    clicks  bigint,
    takers  blob,        -- 8 random bytes for each of the last clicks, newest first
    PRIMARY KEY ((domain, folded), code)
) WITH ID = $id AND compaction = {'class': 'LeveledCompactionStrategy'};

CREATE TABLE IF NOT EXISTS $.history (
    link    blob,
    page    bigint,
    version bigint,
    writer  bigint,
    change  text,
    PRIMARY KEY ((link, page), version)
) WITH ID = $id AND CLUSTERING ORDER BY (version DESC);

-- Each list is a tree of partitions. A row without a code points to the node that its key names,
-- or seals its own node if it names that.
CREATE TABLE IF NOT EXISTS $.lists (
    list    blob,
    node    blob,
    key     blob,
    domain  text,
    code    text,
    pointer boolean,
    PRIMARY KEY ((list, node), key)
) WITH ID = $id AND compaction = {'class': 'LeveledCompactionStrategy'};

CREATE TABLE IF NOT EXISTS $.chosen_keys (
    domain text,
    code   text,
    PRIMARY KEY ((domain, code))
) WITH ID = $id;

CREATE TABLE IF NOT EXISTS $.domains (
    domain text PRIMARY KEY -- here the default is a dot, since a key cannot be empty
) WITH ID = $id;

CREATE TABLE IF NOT EXISTS $.idempotency_records (
    caller blob,
    key    text,
    writer bigint,
    record text, -- JSON
    PRIMARY KEY ((caller, key))
) WITH ID = $id;

-- A row that comes back from the dead does no harm in the tables below, so their tombstones need
-- only outlast the hints.
CREATE TABLE IF NOT EXISTS $.intents (
    second   bigint,
    shard    tinyint,
    id       bigint,
    subjects blob, -- postcard
    PRIMARY KEY ((second, shard), id)
) WITH ID = $id AND gc_grace_seconds = 10800;

CREATE TABLE IF NOT EXISTS $.feed (
    log      bigint,
    page     bigint,
    number   bigint,
    domain   text,
    code     text,
    revision bigint,
    PRIMARY KEY ((log, page), number)
) WITH ID = $id AND gc_grace_seconds = 10800 AND compaction = {
    'class': 'TimeWindowCompactionStrategy',
    'compaction_window_unit': 'MINUTES',
    'compaction_window_size': 30
};

-- One partition, with a row for each process that has lately written to the feed.
CREATE TABLE IF NOT EXISTS $.feed_logs (
    shelf  tinyint,
    log    bigint,
    length bigint,
    PRIMARY KEY (shelf, log)
) WITH ID = $id AND gc_grace_seconds = 10800
  AND compaction = {'class': 'LeveledCompactionStrategy'};
