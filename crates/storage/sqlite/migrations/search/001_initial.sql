-- A segment covers the links from its start up to its end, by time of creation and then by id.
CREATE TABLE segments (
    id       INTEGER NOT NULL UNIQUE,
    slot     INTEGER NOT NULL UNIQUE, -- a small number, which a later segment may reuse
    start_at INTEGER NOT NULL,
    start_id BLOB NOT NULL,
    end_at   INTEGER NOT NULL,
    end_id   BLOB NOT NULL,
    links    INTEGER, -- null until it is built
    PRIMARY KEY (start_at, start_id)
) STRICT, WITHOUT ROWID;

-- A row's id is its segment's slot, followed by 49 bits for its last key. An index on two columns
-- would make each look-up read one more page of the file.
CREATE TABLE pages (
    row   INTEGER PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

-- This file belongs to a hopwell.db that has one of these two values.
CREATE TABLE stamp (
    confirmed BLOB,
    proposed  BLOB
) STRICT;

INSERT INTO stamp VALUES (NULL, NULL);
