-- The sweep that has found a label unused: unused_labels.rs of hopwell-rollups.
ALTER TABLE click_labels ADD COLUMN unused_in bigint;

-- How often clicks have been erased, and up to which of those the labels have been swept.
CREATE TABLE click_upkeep (
    single   boolean PRIMARY KEY DEFAULT true CHECK (single),
    erasures bigint NOT NULL,
    swept    bigint NOT NULL
);

-- The first sweep takes what earlier erasures left, here or in a store that is copied here.
INSERT INTO click_upkeep (erasures, swept) VALUES (1, 0);
