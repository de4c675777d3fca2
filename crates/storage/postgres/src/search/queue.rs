//! The table `search_queue`. Reads leave out a row whose position is damaged.

use hopwell_core::{
    OwnerId, Owners, Position,
    ports::{QueuedLink, Revision, StoreResult},
};

use super::{position, position_columns};
use crate::{
    links::owner_column,
    pool::{Columns, Params, Pool, Row, all, clamped, column},
};

macro_rules! select_queued {
    ($rest:literal) => {
        concat!(
            "SELECT created_at, id, revision, owner, domain, code FROM search_queue
             WHERE (created_at, id) >= ($1, $2) AND (created_at, id) < ($3, $4)
               AND length(id) = 16 AND revision >> 32 = 0 ",
            $rest
        )
    };
}

const ADD: &str = "
    INSERT INTO search_queue
    SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bigint[], $4::bytea[], $5::text[], $6::text[])
    ON CONFLICT DO NOTHING";

/// The delete goes by `ctid`, since a join that was planned for an empty table would scan a full one.
const REMOVE: &str = "
    DELETE FROM search_queue WHERE ctid = ANY(ARRAY(
        SELECT found.ctid FROM unnest($1::bigint[], $2::bytea[], $3::bigint[]) AS k(t, i, r),
        LATERAL (SELECT ctid FROM search_queue
                 WHERE created_at = t AND id = i AND revision = r OFFSET 0) AS found))";

pub(super) async fn add(pool: &Pool, links: &[QueuedLink]) -> StoreResult<()> {
    let (times, ids, revisions) = key_columns(links);
    let params: Params = &[
        &times,
        &ids,
        &revisions,
        &column(links, |link| owner_column(link.owner)),
        &column(links, |link| link.key.domain.as_stored()),
        &column(links, |link| link.key.code.as_str()),
    ];
    pool.execute(ADD, params).await.map(drop)
}

pub(super) async fn remove(pool: &Pool, links: &[QueuedLink]) -> StoreResult<()> {
    let (times, ids, revisions) = key_columns(links);
    pool.execute(REMOVE, &[&times, &ids, &revisions]).await.map(drop)
}

pub(super) async fn newest(
    pool: &Pool,
    owners: Owners,
    below: Position,
    limit: usize,
) -> StoreResult<Vec<QueuedLink>> {
    let sql = select_queued!(
        "AND ($6::bytea IS NULL OR owner = $6) ORDER BY created_at DESC, id DESC LIMIT $5"
    );
    let (from, to) = (position_columns(Position::MIN), position_columns(below));
    let owner = (owners != Owners::All).then(|| owner_column(owners.workspace()));
    all(pool.query(sql, &[&from.0, &from.1, &to.0, &to.1, &clamped(limit), &owner]).await?, queued)
}

pub(super) async fn oldest(
    pool: &Pool,
    from: Position,
    limit: usize,
) -> StoreResult<Vec<QueuedLink>> {
    let sql = select_queued!("ORDER BY created_at, id LIMIT $5");
    let (from, to) = (position_columns(from), position_columns(Position::MAX));
    all(pool.query(sql, &[&from.0, &from.1, &to.0, &to.1, &clamped(limit)]).await?, queued)
}

fn key_columns(links: &[QueuedLink]) -> (Vec<i64>, Vec<[u8; 16]>, Vec<i64>) {
    let (times, ids) = links.iter().map(|link| position_columns(link.position)).unzip();
    (times, ids, column(links, |link| link.revision.0.into()))
}

fn queued(row: &Row) -> StoreResult<QueuedLink> {
    Ok(QueuedLink {
        position: position(row, 0)?,
        revision: Revision(row.number(2)?),
        owner: row.bytes(3).ok().map(OwnerId::from_bytes),
        key: row.link_key(4)?,
    })
}
