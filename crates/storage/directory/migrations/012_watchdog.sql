ALTER TABLE sites ADD COLUMN private boolean NOT NULL DEFAULT FALSE;
ALTER TABLE sites ADD COLUMN apple_app_site_association text;
ALTER TABLE sites ADD COLUMN assetlinks text;

CREATE TABLE domain_passes (
    hash      bytea PRIMARY KEY, -- The SHA-256 of the one-time token, and later of the cookie
    session   bytea NOT NULL REFERENCES sessions ON DELETE CASCADE,
    domain    text NOT NULL,
    redeem_by bigint NOT NULL,
    redeemed  boolean NOT NULL
);
CREATE INDEX domain_passes_by_session ON domain_passes (session, domain);

CREATE TABLE link_health (
    link          bytea PRIMARY KEY,
    domain        text NOT NULL,
    code          text NOT NULL,
    created_at    bigint NOT NULL,
    fingerprint   bigint NOT NULL,
    state         text NOT NULL,
    checked_at    bigint NOT NULL,
    detail        text NOT NULL,
    failures      bigint NOT NULL,
    failing_since bigint,
    clicks_before bigint,
    diverted      bytea, -- Hashes of four bytes each
    icon          bytea
);
CREATE INDEX link_health_by_state ON link_health (state, created_at, link);
CREATE INDEX link_health_diverted ON link_health (link) WHERE diverted IS NOT NULL;
CREATE INDEX link_health_by_icon ON link_health (icon) WHERE icon IS NOT NULL;

CREATE TABLE icons (
    id  bytea PRIMARY KEY, -- A keyed hash of the file
    png bytea NOT NULL
);
