-- All link fields that came after the first release, as JSON with a checksum, or null for none.
-- ExtraFields in hopwell-core defines them, so a new field needs no migration.
ALTER TABLE links ADD COLUMN extra TEXT;
