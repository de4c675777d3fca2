-- The quarter hour of `last_minute`, from 1, or 0 for a link without a click: counters.rs. Reports
-- use it to find the links that were clicked since a given time.
ALTER TABLE click_links ADD COLUMN recency bigint NOT NULL DEFAULT 0;
UPDATE click_links SET recency = last_minute / 15 + 1 WHERE last_minute > 0 OR first_minute = 0;
CREATE INDEX click_links_by_recency ON click_links (recency) WHERE recency > 0;
CREATE INDEX click_links_by_owner ON click_links (owner, recency) WHERE recency > 0;

-- The old rollups do not say which country a city is in. Reports read the facts until a background
-- task has made new ones, and has set `is_rebuilt`.
ALTER TABLE click_upkeep ADD COLUMN is_rebuilt boolean NOT NULL DEFAULT false;
DELETE FROM click_blocks WHERE level >= 0;
