-- These let the directory's SQL be written once, for SQLite and PostgreSQL.
CREATE FUNCTION instr(bytea, bytea) RETURNS integer LANGUAGE sql IMMUTABLE STRICT
    AS 'SELECT position($2 IN $1)';

ALTER TABLE strikes RENAME turn TO rowid;
