-- A minute is the number of whole minutes since 1970. Ids are the 16 bytes of a UUID. The files of
-- hopwell-rollups that are named below define the other binary columns.

-- The texts that facts and rollups refer to by number. They are bytes, since strangers choose some
-- and `text` cannot hold a NUL. They are added under a lock, which keeps them distinct.
CREATE TABLE click_labels (
    number bigint PRIMARY KEY,
    text   bytea NOT NULL,
    folded bytea NOT NULL, -- with ASCII letters in lower case
    CHECK (encode(folded, 'escape') = lower(encode(text, 'escape') COLLATE "C"))
);
-- A hash index takes a value of any length.
CREATE INDEX click_labels_by_text ON click_labels USING hash (folded);

-- How many labels each link's referrers have added in each hour, on all nodes together.
CREATE TABLE click_new_referrers (
    hour  bigint NOT NULL,
    link  bytea NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (hour, link)
);

-- Pages are left half empty, so that most clicks can rewrite a row without touching an index.
CREATE TABLE click_links (
    id           bytea PRIMARY KEY,
    domain       text NOT NULL,
    code         text NOT NULL,
    owner        bytea NOT NULL,   -- empty for a link made without an account
    magnitude    integer NOT NULL, -- the number of bits in `people`
    people       bigint NOT NULL,
    bots         bigint NOT NULL,
    imported     bigint NOT NULL,  -- how many of `people` an import brought
    first_minute bigint NOT NULL,  -- no fact is older
    last_minute  bigint NOT NULL,
    sealed       bigint NOT NULL,  -- how many facts have gone to chunks
    days         bytea NOT NULL,   -- days.rs
    tail         bytea NOT NULL,   -- the facts that are too few for a chunk: facts.rs
    stamp        bytea,            -- export.rs; set while the link is just as a copy left it
    CHECK (CASE magnitude WHEN 0 THEN people = 0 ELSE people >> (magnitude - 1) = 1 END)
) WITH (fillfactor = 50);
CREATE INDEX click_links_by_magnitude ON click_links (magnitude, owner);

-- A link's chunks (level -1, facts.rs) and rollups (level 0 and up, sum.rs). Only a transaction
-- that has locked the link's row changes them.
CREATE TABLE click_blocks (
    link         bytea NOT NULL,
    level        integer NOT NULL,
    position     bigint NOT NULL,
    first_minute bigint NOT NULL,
    last_minute  bigint NOT NULL,
    bytes        bytea NOT NULL,
    PRIMARY KEY (link, level, position) INCLUDE (first_minute, last_minute)
);

-- The batches of the last days, so that one that is sent again counts once.
CREATE TABLE click_batches (
    minute bigint NOT NULL,
    id     bytea NOT NULL,
    PRIMARY KEY (minute, id)
);

-- Keeps a copy and a server from spoiling each other's work.
CREATE TABLE click_state (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    state  text NOT NULL CHECK (state IN ('idle', 'copying', 'live'))
);
INSERT INTO click_state (state) VALUES ('idle');
