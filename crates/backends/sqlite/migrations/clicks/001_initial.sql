-- A minute is the number of whole minutes since 1970.

CREATE TABLE link_totals (
    id          BLOB PRIMARY KEY,
    domain      TEXT NOT NULL,
    code        TEXT NOT NULL,
    people      INTEGER NOT NULL,
    bots        INTEGER NOT NULL,
    last_minute INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE link_minutes (
    id     BLOB NOT NULL,
    minute INTEGER NOT NULL,
    people INTEGER NOT NULL,
    bots   INTEGER NOT NULL,
    PRIMARY KEY (id, minute)
) STRICT, WITHOUT ROWID;

-- The batches of the last days, so that one that is sent again counts once.
CREATE TABLE batches (
    minute INTEGER NOT NULL,
    id     BLOB NOT NULL,
    PRIMARY KEY (minute, id)
) STRICT, WITHOUT ROWID;

-- What is not yet in the totals above. See src/analytics/journal.rs for the entries.
CREATE TABLE journal (
    sequence INTEGER PRIMARY KEY,
    entries  BLOB NOT NULL
) STRICT;

-- While a fold is unfinished: in the rows up to `sequence`, links up to `id` have been folded.
CREATE TABLE fold_progress (
    only     INTEGER PRIMARY KEY CHECK (only = 1),
    sequence INTEGER NOT NULL,
    id       BLOB NOT NULL
) STRICT;
