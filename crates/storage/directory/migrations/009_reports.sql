-- A report is of either a link or a tag.
CREATE TABLE shares (
    id         bytea PRIMARY KEY,
    token      text COLLATE "C" NOT NULL UNIQUE,
    owner      bytea NOT NULL,
    link       bytea,
    domain     text,
    code       text,
    tag        text,
    folded_tag text COLLATE "C",
    password   text,
    expires_at bigint,
    created_by bytea NOT NULL,
    created_at bigint NOT NULL
);
CREATE INDEX shares_by_owner ON shares (owner, folded_tag);
CREATE INDEX shares_by_link ON shares (link);

CREATE TABLE conversions (
    id           bytea NOT NULL, -- A keyed hash of the shop's id
    link         bytea NOT NULL,
    reported_in  bytea NOT NULL, -- The link's workspace at the time
    reported_at  bigint NOT NULL,
    click        bytea NOT NULL,
    click_minute bigint NOT NULL,
    fingerprints bytea NOT NULL, -- Four bytes for each dimension, little-endian
    event        text COLLATE "C" NOT NULL,
    value        bigint,
    currency     text COLLATE "C",
    PRIMARY KEY (id, link),
    UNIQUE (id, reported_in)
);
CREATE INDEX conversions_by_link ON conversions (link, click_minute);

-- One row for each event that a link has had, so that a report finds the links with conversions.
CREATE TABLE conversion_events (
    link        bytea NOT NULL,
    event       text COLLATE "C" NOT NULL,
    domain      text NOT NULL,
    code        text NOT NULL,
    owner       bytea NOT NULL,
    last_minute bigint NOT NULL,
    PRIMARY KEY (link, event)
);
CREATE INDEX conversion_events_by_owner ON conversion_events (owner, link);
