CREATE TABLE batches (
    number  INTEGER PRIMARY KEY,
    clicks  INTEGER NOT NULL,
    -- See src/spool.rs.
    content BLOB NOT NULL
) STRICT;

-- With an heir, `subject` is a user whose links pass on. Without, it is a link to forget.
CREATE TABLE chores (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    subject BLOB NOT NULL,
    heir    BLOB
) STRICT;
