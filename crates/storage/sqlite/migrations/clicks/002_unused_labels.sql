-- The sweep that has found a label unused: unused_labels.rs of hopwell-rollups.
ALTER TABLE labels ADD COLUMN unused_in INTEGER;

CREATE TABLE upkeep (
    only                INTEGER PRIMARY KEY CHECK (only = 1),
    -- How often clicks have been erased, and up to which of those the labels have been swept.
    erasures            INTEGER NOT NULL,
    swept               INTEGER NOT NULL,
    -- How often labels have been marked. A writer then forgets the labels that it has cached.
    markings            INTEGER NOT NULL,
    -- Whether the totals that links were imported with have been copied here from hopwell.db.
    has_imported_totals INTEGER NOT NULL
) STRICT;

INSERT INTO upkeep VALUES (1, EXISTS (SELECT 1 FROM labels), 0, 0, FALSE);
