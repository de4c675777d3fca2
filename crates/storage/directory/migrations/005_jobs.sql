CREATE TABLE jobs (
    id         bytea PRIMARY KEY,
    kind       text COLLATE "C" NOT NULL,
    payload    text NOT NULL, -- JSON
    due_at     bigint NOT NULL,
    attempts   bigint NOT NULL,
    expires_at bigint
);

CREATE INDEX jobs_in_order ON jobs (kind, due_at, id);

-- A waiting purge lasts for the longest edge_ttl, 30 days, and one day more.
INSERT INTO jobs
SELECT id, 'purge ' || edge,
       '["' || domain || '","' || replace(replace(code, '\', '\\'), '"', '\"') || '"]',
       due_at, 0, due_at + 31 * 86400000000
FROM purges;

DROP TABLE purges;
