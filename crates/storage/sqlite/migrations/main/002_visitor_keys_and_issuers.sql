-- With this key, a visitor's address could be found from the stored clicks.
DELETE FROM secrets WHERE name = 'visitors';

-- The keys of the visitors' hash, for today and tomorrow. Backups leave them out.
CREATE TABLE visitor_keys (
    day   INTEGER PRIMARY KEY, -- whole days in UTC since 1970
    value BLOB NOT NULL
) STRICT;

-- Users' ids, one after another, the one who issued the key first.
ALTER TABLE api_keys ADD COLUMN issuers BLOB NOT NULL DEFAULT x'';

-- Administrators' keys, so that the admin_key setting cannot bring one back.
CREATE TABLE revoked_keys (
    hash BLOB PRIMARY KEY -- SHA-256
) STRICT;

-- Eight bytes for each of the forms that last took a click of a limited link, newest first.
ALTER TABLE links ADD COLUMN submissions BLOB;
