CREATE TABLE webhooks (
    id            bytea PRIMARY KEY,
    owner         bytea NOT NULL,
    url           text NOT NULL,
    events        text NOT NULL, -- Names, with spaces between
    format        text NOT NULL,
    secret        bytea NOT NULL,
    former_secret bytea,
    former_until  bigint,
    pause         text,
    failing_since bigint,
    dropped       bigint NOT NULL,
    authorized_by bytea NOT NULL,
    created_at    bigint NOT NULL
);
CREATE INDEX webhooks_by_owner ON webhooks (owner);

-- The body comes last, so that SQLite can read the other columns without it.
CREATE TABLE webhook_deliveries (
    webhook         bytea NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    id              bytea NOT NULL,
    succeeded       boolean NOT NULL,
    event           text NOT NULL,
    attempts        bigint NOT NULL,
    attempted_at    bigint NOT NULL,
    duration        bigint NOT NULL,
    status          bigint,
    answer          text NOT NULL,
    next_attempt_at bigint,
    body            text NOT NULL,
    PRIMARY KEY (webhook, id)
);

ALTER TABLE editions ADD COLUMN webhooks bigint NOT NULL DEFAULT 0;
