-- The writes of links that the search index does not have yet. The link store adds the rows.
CREATE TABLE search_queue (
    created_at bigint NOT NULL,
    id         bytea NOT NULL,
    revision   bigint NOT NULL,
    owner      bytea NOT NULL, -- empty for a link made without an account
    domain     text NOT NULL,
    code       text NOT NULL,
    PRIMARY KEY (created_at, id, revision)
) /* WITHOUT ROWID */;
