-- Only a database that has taken part in a move has these.

-- As a target: the copy that it holds.
CREATE TABLE move_arrival (
    "only"      integer PRIMARY KEY CHECK ("only" = 1),
    id          bytea NOT NULL,
    is_finished boolean NOT NULL
);

-- As a source of links.
CREATE TABLE move_state (
    "only"       integer PRIMARY KEY CHECK ("only" = 1),
    plan         text NOT NULL,
    paused_until timestamptz NOT NULL DEFAULT 'epoch',
    moved_at     timestamptz
);

CREATE TABLE move_journal (
    kind    smallint NOT NULL,
    scope   bytea NOT NULL,
    name    bytea NOT NULL,
    changes bigint NOT NULL DEFAULT 1,
    PRIMARY KEY (kind, scope, name)
);

-- Writers share this lock until they commit, so whoever takes it alone has seen them all end.
CREATE FUNCTION move_lock() RETURNS bigint LANGUAGE sql IMMUTABLE
    AS $$ SELECT hashtextextended('hopwell writes during a move', 0) $$;

CREATE FUNCTION move_note() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    has_moved boolean;
    is_paused boolean;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(move_lock());
    SELECT moved_at IS NOT NULL, paused_until > clock_timestamp() INTO has_moved, is_paused
    FROM move_state;
    IF has_moved THEN
        RAISE 'the links have moved to another store, and this server only reads them'
            USING ERRCODE = 'HW001';
    ELSIF is_paused THEN
        RAISE 'writes are paused while the links move to another store' USING ERRCODE = 'HW001';
    ELSIF TG_TABLE_NAME = 'links' THEN
        INSERT INTO move_journal AS j
        VALUES (0, convert_to(NEW.domain, 'UTF8'), convert_to(NEW.code, 'UTF8'))
        ON CONFLICT (kind, scope, name) DO UPDATE SET changes = j.changes + 1;
    ELSE
        INSERT INTO move_journal AS j VALUES (1, NEW.caller, convert_to(NEW.key, 'UTF8'))
        ON CONFLICT (kind, scope, name) DO UPDATE SET changes = j.changes + 1;
    END IF;
    RETURN NULL;
END $$;
