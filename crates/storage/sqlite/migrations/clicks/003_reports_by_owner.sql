-- The quarter hour of `last_minute`, from 1, or 0 for a link without a click: counters.rs. Reports
-- use it to find the links that were clicked since a given time.
ALTER TABLE links ADD COLUMN recency INTEGER NOT NULL DEFAULT 0;
UPDATE links SET recency = last_minute / 15 + 1 WHERE last_minute > 0 OR first_minute = 0;
CREATE INDEX links_by_recency ON links (recency) WHERE recency > 0;
CREATE INDEX links_by_owner ON links (owner, recency) WHERE recency > 0;

-- The old rollups do not say which country a city is in. Reports read the facts until a background
-- task has made new ones, and has set `is_rebuilt`.
ALTER TABLE upkeep ADD COLUMN is_rebuilt INTEGER NOT NULL DEFAULT FALSE;
UPDATE upkeep SET is_rebuilt = NOT EXISTS (SELECT 1 FROM chunks);
DELETE FROM rollups;
