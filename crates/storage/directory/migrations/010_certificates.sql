-- Each write gives its row the highest revision, so that nodes can poll for changes.
CREATE TABLE certificates (
    host     text COLLATE "C" PRIMARY KEY,
    revision bigint NOT NULL UNIQUE,
    state    text NOT NULL
);
