-- The dashboard's latest forms, so that one which is sent twice is carried out once.
CREATE TABLE sent_forms (
    id         BLOB PRIMARY KEY, -- SHA-256
    sender     BLOB NOT NULL,
    sent_at    INTEGER NOT NULL,
    expires_at INTEGER, -- of the content
    content    BLOB     -- encrypted; NULL until the form is answered, and empty once it has expired
) STRICT;

CREATE INDEX sent_forms_by_sender ON sent_forms (sender, sent_at);
