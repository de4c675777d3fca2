-- A minute is the number of whole minutes since 1970. The files under src/analytics that are named
-- below define the blobs.

-- The texts that facts and rollups refer to by number.
CREATE TABLE labels (
    number INTEGER PRIMARY KEY,
    text   TEXT NOT NULL
) STRICT;
CREATE INDEX labels_by_text ON labels (text COLLATE NOCASE);

CREATE TABLE links (
    number       INTEGER PRIMARY KEY,
    id           BLOB NOT NULL UNIQUE,
    domain       TEXT NOT NULL,
    code         TEXT NOT NULL,
    owner        BLOB,
    -- The number of bits in `people`. An index on `people` would change with every click.
    magnitude    INTEGER NOT NULL,
    people       INTEGER NOT NULL,
    bots         INTEGER NOT NULL,
    -- No fact is older.
    first_minute INTEGER NOT NULL,
    last_minute  INTEGER NOT NULL,
    -- How many facts have gone to chunks.
    sealed       INTEGER NOT NULL,
    -- days.rs
    days         BLOB NOT NULL,
    -- The facts that are too few for a chunk: facts.rs
    tail         BLOB NOT NULL,
    -- How many of `people` an import brought.
    imported     INTEGER NOT NULL
) STRICT;
CREATE INDEX links_by_magnitude ON links (magnitude, owner);

-- A link's facts in the order of arrival. A position is a place in that order.
CREATE TABLE chunks (
    link         INTEGER NOT NULL,
    position     INTEGER NOT NULL,
    first_minute INTEGER NOT NULL,
    last_minute  INTEGER NOT NULL,
    -- facts.rs
    facts        BLOB NOT NULL
) STRICT;
CREATE INDEX chunks_in_order ON chunks (link, position, first_minute, last_minute);

-- What a run of a link's facts adds up to. Its length follows from its level.
CREATE TABLE rollups (
    link         INTEGER NOT NULL,
    level        INTEGER NOT NULL,
    position     INTEGER NOT NULL,
    first_minute INTEGER NOT NULL,
    last_minute  INTEGER NOT NULL,
    -- sum.rs
    sum          BLOB NOT NULL
) STRICT;
CREATE INDEX rollups_in_order ON rollups (link, level, position, first_minute, last_minute);

-- The batches of the last days, so that one that is sent again counts once.
CREATE TABLE batches (
    minute INTEGER NOT NULL,
    id     BLOB NOT NULL,
    PRIMARY KEY (minute, id)
) STRICT, WITHOUT ROWID;

-- What is not yet in the tables above.
CREATE TABLE journal (
    sequence INTEGER PRIMARY KEY,
    -- journal.rs
    entries  BLOB NOT NULL
) STRICT;

-- While a fold is unfinished: in the rows up to `last_row`, the links before `id` have been folded,
-- and that link up to the row `sequence`.
CREATE TABLE fold_progress (
    only     INTEGER PRIMARY KEY CHECK (only = 1),
    last_row INTEGER NOT NULL,
    id       BLOB NOT NULL,
    sequence INTEGER NOT NULL
) STRICT;
