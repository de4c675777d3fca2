-- The dashboard's latest forms, so that one which is sent twice is carried out once.
CREATE TABLE sent_forms (
    id         bytea PRIMARY KEY, -- SHA-256
    sender     bytea NOT NULL,
    sent_at    bigint NOT NULL,
    expires_at bigint, -- of the content
    content    bytea   -- encrypted; NULL until the form is answered, and empty once it has expired
);

CREATE INDEX sent_forms_by_sender ON sent_forms (sender, sent_at);
