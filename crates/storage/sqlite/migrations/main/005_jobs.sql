CREATE TABLE jobs (
    id         BLOB PRIMARY KEY,
    kind       TEXT NOT NULL,
    payload    TEXT NOT NULL, -- JSON
    due_at     INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;

CREATE INDEX jobs_in_order ON jobs (kind, due_at, id);

-- A waiting purge lasts for the longest edge_ttl, 30 days, and one day more.
INSERT INTO jobs
SELECT id, 'purge ' || edge, json_array(domain, code), due_at, 0,
       due_at + 31 * 86400000000
FROM purges;

DROP TABLE purges;
