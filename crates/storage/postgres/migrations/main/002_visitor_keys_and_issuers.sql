-- With this key, a visitor's address could be found from the stored clicks. The table is written
-- anew, since a deleted row stays in its file.
CREATE TABLE kept_secrets AS SELECT * FROM secrets WHERE name <> 'visitors';
TRUNCATE secrets;
INSERT INTO secrets SELECT * FROM kept_secrets;
DROP TABLE kept_secrets;

-- The keys of the visitors' hash, for today and tomorrow. Being unlogged, they are in no replica,
-- base backup or archived log. After a crash the nodes put theirs back.
CREATE UNLOGGED TABLE visitor_keys (
    day   bigint PRIMARY KEY, -- whole days in UTC since 1970
    value bytea NOT NULL
);

-- Users' ids, one after another, the one who issued the key first.
ALTER TABLE api_keys ADD COLUMN issuers bytea NOT NULL DEFAULT '';

-- Administrators' keys, so that the admin_key setting cannot bring one back.
CREATE TABLE revoked_keys (
    hash bytea PRIMARY KEY -- SHA-256
);

-- A mark for each of the forms that last took a click of a limited link, newest first.
ALTER TABLE links ADD COLUMN submissions bytea[];
