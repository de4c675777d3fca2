-- A segment covers the links from its start up to its end, by time of creation and then by id.
CREATE TABLE segments (
    id       INTEGER NOT NULL UNIQUE,
    start_at INTEGER NOT NULL,
    start_id BLOB NOT NULL,
    end_at   INTEGER NOT NULL,
    end_id   BLOB NOT NULL,
    links    INTEGER, -- null until it is built
    PRIMARY KEY (start_at, start_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE pages (
    segment  INTEGER NOT NULL,
    last_key INTEGER NOT NULL,
    bytes    BLOB NOT NULL,
    PRIMARY KEY (segment, last_key)
) STRICT;

-- This file belongs to a hopwell.db that has one of these two values.
CREATE TABLE stamp (
    confirmed BLOB,
    proposed  BLOB
) STRICT;

INSERT INTO stamp VALUES (NULL, NULL);
