-- A segment covers the links from its start up to its end, by time of creation and then by id.
CREATE TABLE search_segments (
    id       bigint NOT NULL UNIQUE,
    start_at bigint NOT NULL,
    start_id bytea NOT NULL,
    end_at   bigint NOT NULL,
    end_id   bytea NOT NULL,
    links    integer, -- null until it is built
    PRIMARY KEY (start_at, start_id)
);

CREATE TABLE search_pages (
    segment  bigint NOT NULL,
    last_key bigint NOT NULL,
    bytes    bytea NOT NULL,
    PRIMARY KEY (segment, last_key)
);
