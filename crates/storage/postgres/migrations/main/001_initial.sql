-- Times are microseconds since 1970. Ids are the 16 bytes of a UUID. Text that is indexed is
-- compared by its bytes, so that no change of locale or library can reorder an index.

CREATE TABLE links (
    domain        text COLLATE "C" NOT NULL, -- empty for the default domain
    code          text COLLATE "C" NOT NULL,
    origin        smallint NOT NULL,         -- 0 generated, 1 alias, 2 imported
    folded        text COLLATE "C",          -- an alias's claim on every letter case
    fate          smallint,                  -- 1 deleted, 2 expired; the columns below are then null
    id            bytea,
    version       bigint,
    created_at    bigint,
    owner         bytea,                     -- empty for a link made without an account
    retained_from bigint,
    clicks_taken  bigint,
    body          text,                      -- JSON, as text because jsonb cannot hold \u0000
    PRIMARY KEY (domain, code)
);

-- No two conditions are alike, so that a query can use only the index that is meant for it.
CREATE UNIQUE INDEX links_by_claim ON links (folded, domain) WHERE folded IS NOT NULL;
CREATE INDEX links_chosen ON links (code, domain) WHERE origin <> 0;
CREATE INDEX links_by_age ON links (created_at, id) WHERE fate IS NULL;
CREATE INDEX links_by_owner ON links (owner, created_at, id) WHERE owner IS NOT NULL;
CREATE INDEX links_by_expiry ON links (retained_from) WHERE retained_from IS NOT NULL;

CREATE TABLE link_tags (
    domain     text COLLATE "C" NOT NULL,
    code       text COLLATE "C" NOT NULL,
    tag        bytea NOT NULL, -- folded; bytes, because a search may hold a NUL
    owner      bytea NOT NULL,
    created_at bigint NOT NULL,
    id         bytea NOT NULL,
    PRIMARY KEY (domain, code, tag)
);

CREATE INDEX link_tags_by_owner ON link_tags (owner, tag, created_at, id);

-- The kinds of a link's restrictions, and its status if they decide that.
CREATE TABLE link_marks (
    domain     text COLLATE "C" NOT NULL,
    code       text COLLATE "C" NOT NULL,
    mark       text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    id         bytea NOT NULL,
    PRIMARY KEY (domain, code, mark)
);

CREATE INDEX link_marks_by_age ON link_marks (mark, created_at, id);

CREATE TABLE link_history (
    domain  text COLLATE "C" NOT NULL,
    code    text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    change  text NOT NULL, -- JSON: {"at": …, "by": …, "reason": …, "fields": {…}}
    PRIMARY KEY (domain, code, version)
);

-- The change feed. Readers go by which transactions have ended, never by `number`.
CREATE TABLE notices (
    xid      bigint NOT NULL DEFAULT pg_current_xact_id()::text::bigint,
    number   bigint GENERATED ALWAYS AS IDENTITY,
    at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    domain   text COLLATE "C" NOT NULL,
    code     text COLLATE "C" NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (xid, number)
);

CREATE INDEX notices_by_age ON notices (at);

-- An era is a stretch of the database's life in which nothing can have been lost.
CREATE TABLE feed (
    "only"      integer PRIMARY KEY CHECK ("only" = 1),
    era         bigint NOT NULL,
    trimmed_xid bigint NOT NULL,     -- the highest among the notices that were removed in this era
    trimmed_at  timestamptz NOT NULL, -- and the latest
    has_moved   boolean NOT NULL DEFAULT FALSE -- the links are now written in another store
);

INSERT INTO feed VALUES (1, 0, 0, 'epoch');

-- Being unlogged, this is empty after a crash or a promotion, and kept over a clean restart.
CREATE UNLOGGED TABLE era_witness (
    "only" integer PRIMARY KEY CHECK ("only" = 1),
    era    bigint NOT NULL,
    feed   oid NOT NULL -- of that table, which a restored dump makes anew
);

CREATE TABLE idempotency_records (
    caller    bytea NOT NULL,
    key       text COLLATE "C" NOT NULL,
    body_hash bytea NOT NULL,
    lapses_at bigint NOT NULL,
    domain    text,
    code      text,
    link_id   bytea,
    PRIMARY KEY (caller, key)
);

CREATE INDEX idempotency_records_by_age ON idempotency_records (lapses_at);

CREATE TABLE sites (
    domain    text COLLATE "C" PRIMARY KEY, -- empty for the default domain
    home      text,
    not_found text,
    retired   boolean NOT NULL
);

CREATE TABLE users (
    id         bytea PRIMARY KEY,
    email      text COLLATE "C" UNIQUE,
    role       text NOT NULL CHECK (role IN ('member', 'admin')),
    created_at bigint NOT NULL,
    retired    boolean NOT NULL,
    password   text,  -- a hash, in the PHC string format
    suspended  bigint -- since when
);

CREATE TABLE sessions (
    hash       bytea PRIMARY KEY, -- SHA-256
    "user"     bytea NOT NULL REFERENCES users,
    expires_at bigint NOT NULL
);

CREATE INDEX sessions_by_user ON sessions ("user", expires_at);

CREATE TABLE invitations (
    hash       bytea PRIMARY KEY, -- SHA-256
    "user"     bytea NOT NULL UNIQUE REFERENCES users,
    expires_at bigint NOT NULL,
    made_by    bytea -- an administrator, or null for the operator
);

CREATE TABLE api_keys (
    id         bytea PRIMARY KEY,
    "user"     bytea NOT NULL REFERENCES users,
    name       text NOT NULL,
    hash       bytea NOT NULL UNIQUE, -- SHA-256
    read_only  boolean NOT NULL,
    created_at bigint NOT NULL
);

CREATE INDEX api_keys_by_user ON api_keys ("user");

CREATE TABLE blocklist (
    id         bytea PRIMARY KEY,
    pattern    text COLLATE "C" NOT NULL,
    note       text,
    added_by   bytea NOT NULL,
    created_at bigint NOT NULL,
    -- UNIQUE would refuse a pattern of more than about 2,700 bytes.
    EXCLUDE USING hash (pattern WITH =)
);

CREATE TABLE reports (
    id         bytea PRIMARY KEY,
    domain     text COLLATE "C" NOT NULL,
    code       text COLLATE "C" NOT NULL,
    long_url   text NOT NULL,
    owner      bytea,
    reason     text NOT NULL,
    reporter   bigint NOT NULL, -- a keyed hash of the link and an address
    created_at bigint NOT NULL
);

CREATE INDEX reports_by_link ON reports (domain, code, reporter, id);

CREATE TABLE strikes (
    "user"  bytea NOT NULL REFERENCES users ON DELETE CASCADE,
    offence text COLLATE "C" NOT NULL,
    subject text COLLATE "C" NOT NULL,
    at      bigint NOT NULL,
    turn    bigint GENERATED BY DEFAULT AS IDENTITY, -- orders those of one second
    PRIMARY KEY ("user", offence, subject)
);

-- How far the rescans are, and the last good copy of each feed. Each starts with its format's number.
CREATE TABLE checkpoints (
    name  text COLLATE "C" PRIMARY KEY,
    bytes bytea NOT NULL
);

CREATE TABLE leases (
    name    text COLLATE "C" PRIMARY KEY,
    node    bytea NOT NULL,
    ends_at bigint NOT NULL
);

-- Every write that a running node began before `settled_at` has ended.
CREATE TABLE nodes (
    id         bytea PRIMARY KEY,
    settled_at timestamptz NOT NULL,
    lapses_at  timestamptz NOT NULL
);

CREATE TABLE purges (
    id     bytea PRIMARY KEY,
    edge   text COLLATE "C" NOT NULL,
    domain text NOT NULL,
    code   text NOT NULL,
    due_at bigint NOT NULL
);

CREATE INDEX purges_in_order ON purges (edge, due_at);

CREATE TABLE editions (
    "only" integer PRIMARY KEY CHECK ("only" = 1),
    sites  bigint NOT NULL,
    lists  bigint NOT NULL
);

INSERT INTO editions VALUES (1, 0, 0);

CREATE FUNCTION new_edition_of_sites() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN UPDATE editions SET sites = sites + 1; RETURN NULL; END';
CREATE FUNCTION new_edition_of_lists() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN UPDATE editions SET lists = lists + 1; RETURN NULL; END';

CREATE TRIGGER site_changed AFTER INSERT OR UPDATE OR DELETE ON sites
    FOR EACH ROW EXECUTE FUNCTION new_edition_of_sites();
CREATE TRIGGER entry_changed AFTER INSERT OR UPDATE OR DELETE ON blocklist
    FOR EACH ROW EXECUTE FUNCTION new_edition_of_lists();
CREATE TRIGGER suspension_set AFTER UPDATE OF suspended ON users
    FOR EACH ROW EXECUTE FUNCTION new_edition_of_lists();

CREATE TABLE secrets (
    name  text COLLATE "C" PRIMARY KEY,
    value bytea NOT NULL
);

CREATE TABLE issuance (
    "only"          integer PRIMARY KEY CHECK ("only" = 1),
    floor           bigint NOT NULL,
    shortest_length bigint NOT NULL
);

CREATE TABLE high_water_mark (
    "only" integer PRIMARY KEY CHECK ("only" = 1),
    mark   bigint NOT NULL
);

INSERT INTO high_water_mark VALUES (1, 0);
