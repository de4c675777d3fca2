ALTER TABLE sites ADD COLUMN gone text;
ALTER TABLE sites ADD COLUMN brand_name text;
ALTER TABLE sites ADD COLUMN brand_logo bytea;
ALTER TABLE sites ADD COLUMN brand_color text;

CREATE TABLE presets (
    owner bytea NOT NULL,
    kind  text COLLATE "C" NOT NULL,
    name  text COLLATE "C" NOT NULL,
    value text NOT NULL, -- JSON
    PRIMARY KEY (owner, kind, name)
);

CREATE TABLE images (
    id          bytea PRIMARY KEY,
    owner       bytea NOT NULL,
    uploaded_by bytea NOT NULL,
    created_at  bigint NOT NULL,
    media_type  text NOT NULL,
    width       bigint NOT NULL,
    height      bigint NOT NULL,
    bytes       bigint NOT NULL,
    file        bytea NOT NULL
);
CREATE INDEX images_by_owner ON images (owner, created_at);
CREATE INDEX images_by_uploader ON images (uploaded_by, bytes);

CREATE TABLE late_visits (
    link       bytea PRIMARY KEY,
    people     bigint NOT NULL,
    last_batch bytea NOT NULL
);
