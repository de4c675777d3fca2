-- Times are microseconds since 1970. Ids are the 16 bytes of a UUID.

CREATE TABLE links (
    row             INTEGER PRIMARY KEY,
    domain          TEXT NOT NULL,    -- empty for the default domain
    code            TEXT NOT NULL,
    origin          INTEGER NOT NULL, -- 0 generated, 1 alias, 2 imported
    folded          TEXT,             -- an alias's claim on every letter case
    fate            INTEGER,          -- 1 deleted, 2 expired; the columns below are then null
    id              BLOB,
    version         INTEGER,
    created_at      INTEGER,
    owner           BLOB,             -- empty for a link made without an account
    long_url        TEXT,
    title           TEXT,
    tags            TEXT,             -- a JSON array, or null for none
    expires_at      INTEGER,
    paused          INTEGER,
    redirect_status INTEGER,
    safety          TEXT,             -- JSON: restrictions and pardons, or null for none
    campaign        TEXT,             -- JSON, or null for a plain link
    clicks_taken    INTEGER,
    imported_at     INTEGER,
    imported_clicks INTEGER
) STRICT;

CREATE UNIQUE INDEX links_by_key ON links (domain, code);
CREATE UNIQUE INDEX links_by_claim ON links (domain, folded) WHERE folded IS NOT NULL;
-- By row, so that an import only appends to it.
CREATE INDEX links_chosen ON links (row) WHERE origin <> 0;
CREATE INDEX links_by_age ON links (created_at, id) WHERE fate IS NULL;
CREATE INDEX links_by_owner ON links (owner, created_at, id) WHERE fate IS NULL;
CREATE INDEX links_by_expiry ON links (max(expires_at, coalesce(imported_at, expires_at)))
    WHERE expires_at IS NOT NULL;

CREATE TABLE link_tags (
    link       INTEGER NOT NULL,
    tag        TEXT NOT NULL, -- folded
    owner      BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    id         BLOB NOT NULL,
    PRIMARY KEY (link, tag)
) STRICT, WITHOUT ROWID;

CREATE INDEX link_tags_by_owner ON link_tags (owner, tag, created_at, id);

-- The kinds of a link's restrictions, and its status if they decide that.
CREATE TABLE link_marks (
    link       INTEGER NOT NULL,
    mark       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    id         BLOB NOT NULL,
    PRIMARY KEY (link, mark)
) STRICT, WITHOUT ROWID;

CREATE INDEX link_marks_by_age ON link_marks (mark, created_at, id);

CREATE TABLE link_history (
    link    INTEGER NOT NULL,
    version INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    user    BLOB,          -- null for what the server decided
    fields  TEXT NOT NULL, -- JSON: {"field": {"from": …, "to": …}}
    reason  TEXT,
    PRIMARY KEY (link, version)
) STRICT;

CREATE TABLE idempotency_records (
    caller    BLOB NOT NULL,
    key       TEXT NOT NULL,
    body_hash BLOB NOT NULL,
    lapses_at INTEGER NOT NULL,
    domain    TEXT,
    code      TEXT,
    link_id   BLOB,
    PRIMARY KEY (caller, key)
) STRICT;

CREATE INDEX idempotency_records_by_age ON idempotency_records (lapses_at);

CREATE TABLE sites (
    domain    TEXT PRIMARY KEY, -- empty for the default domain
    home      TEXT,
    not_found TEXT,
    retired   INTEGER NOT NULL
) STRICT;

CREATE TABLE users (
    id         BLOB PRIMARY KEY,
    email      TEXT UNIQUE,
    role       TEXT NOT NULL CHECK (role IN ('member', 'admin')),
    created_at INTEGER NOT NULL,
    retired    INTEGER NOT NULL,
    password   TEXT,   -- a hash, in the PHC string format
    suspended  INTEGER -- since when
) STRICT;

CREATE TABLE sessions (
    hash       BLOB PRIMARY KEY, -- SHA-256
    user       BLOB NOT NULL REFERENCES users,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE INDEX sessions_by_user ON sessions (user, expires_at);

CREATE TABLE invitations (
    hash       BLOB PRIMARY KEY, -- SHA-256
    user       BLOB NOT NULL UNIQUE REFERENCES users,
    expires_at INTEGER NOT NULL,
    made_by    BLOB -- An administrator, or NULL for the operator
) STRICT;

CREATE TABLE api_keys (
    id         BLOB PRIMARY KEY,
    user       BLOB NOT NULL REFERENCES users,
    name       TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE, -- SHA-256
    read_only  INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE INDEX api_keys_by_user ON api_keys (user);

CREATE TABLE blocklist (
    id         BLOB PRIMARY KEY,
    pattern    TEXT NOT NULL UNIQUE,
    note       TEXT,
    added_by   BLOB NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE reports (
    id         BLOB PRIMARY KEY,
    domain     TEXT NOT NULL,
    code       TEXT NOT NULL,
    long_url   TEXT NOT NULL,
    owner      BLOB,
    reason     TEXT NOT NULL,
    reporter   INTEGER NOT NULL, -- a keyed hash of the link and an address
    created_at INTEGER NOT NULL
) STRICT;

CREATE INDEX reports_by_link ON reports (domain, code, reporter, id);

CREATE TABLE strikes (
    user    BLOB NOT NULL REFERENCES users ON DELETE CASCADE,
    offence TEXT NOT NULL,
    subject TEXT NOT NULL,
    at      INTEGER NOT NULL,
    PRIMARY KEY (user, offence, subject)
) STRICT;

-- How far the rescans are, and the last good copy of each feed. Each starts with its format's number.
CREATE TABLE checkpoints (
    name  TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE leases (
    name    TEXT PRIMARY KEY,
    node    BLOB NOT NULL,
    ends_at INTEGER NOT NULL
) STRICT;

CREATE TABLE purges (
    id     BLOB PRIMARY KEY,
    edge   TEXT NOT NULL,
    domain TEXT NOT NULL,
    code   TEXT NOT NULL,
    due_at INTEGER NOT NULL
) STRICT;

CREATE INDEX purges_in_order ON purges (edge, due_at);

CREATE TABLE editions (
    only  INTEGER PRIMARY KEY CHECK (only = 1),
    sites INTEGER NOT NULL,
    lists INTEGER NOT NULL
) STRICT;

INSERT INTO editions VALUES (1, 0, 0);

CREATE TRIGGER site_put AFTER INSERT ON sites BEGIN UPDATE editions SET sites = sites + 1; END;
CREATE TRIGGER site_removed AFTER DELETE ON sites BEGIN UPDATE editions SET sites = sites + 1; END;
CREATE TRIGGER entry_added AFTER INSERT ON blocklist
    BEGIN UPDATE editions SET lists = lists + 1; END;
CREATE TRIGGER entry_removed AFTER DELETE ON blocklist
    BEGIN UPDATE editions SET lists = lists + 1; END;
CREATE TRIGGER suspension_set AFTER UPDATE OF suspended ON users
    BEGIN UPDATE editions SET lists = lists + 1; END;

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;

CREATE TABLE issuance (
    only            INTEGER PRIMARY KEY CHECK (only = 1),
    floor           INTEGER NOT NULL,
    shortest_length INTEGER NOT NULL
) STRICT;

CREATE TABLE high_water_mark (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    mark INTEGER NOT NULL
) STRICT;

INSERT INTO high_water_mark VALUES (1, 0);
