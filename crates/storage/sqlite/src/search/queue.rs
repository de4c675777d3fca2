//! The table `search_queue`. Reads leave out a row whose position is damaged.

use hopwell_core::{
    LinkKey, OwnerId, Owners, Position,
    ports::{QueuedLink, Revision},
};
use rusqlite::{Connection, Result, Row, params};

use super::{position, position_columns};
use crate::{columns::Statements, links::owner_column};

macro_rules! select_queued {
    ($rest:literal) => {
        concat!(
            "SELECT created_at, id, revision, owner, domain, code FROM search_queue
             WHERE (created_at, id) >= (?1, ?2) AND (created_at, id) < (?3, ?4)
               AND length(id) = 16 AND revision BETWEEN 0 AND 0xFFFFFFFF ",
            $rest
        )
    };
}

pub(crate) fn add(db: &Connection, link: &QueuedLink) -> Result<()> {
    let (created_at, id) = position_columns(link.position);
    let (domain, code) = (link.key.domain.as_stored(), link.key.code.as_str());
    let row = params![created_at, id, link.revision.0, owner_column(link.owner), domain, code];
    db.run("INSERT OR IGNORE INTO search_queue VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
}

/// Queues the erasure of a row of `links`, which may be damaged and must still be there.
pub(crate) fn add_erasure(db: &Connection, row: i64) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO search_queue
               SELECT CAST(created_at AS INTEGER), CAST(id AS BLOB), ?, CAST(owner AS BLOB),
                      domain, code
               FROM links WHERE row = ?";
    db.run(sql, (Revision::TOMBSTONE.0, row)).map(drop)
}

pub(super) fn remove(db: &Connection, link: &QueuedLink) -> Result<()> {
    let (created_at, id) = position_columns(link.position);
    let sql = "DELETE FROM search_queue WHERE created_at = ? AND id = ? AND revision = ?";
    db.run(sql, (created_at, id, link.revision.0)).map(drop)
}

pub(super) fn newest(
    db: &Connection,
    owners: Owners,
    below: Position,
    limit: usize,
) -> Result<Vec<QueuedLink>> {
    let sql =
        select_queued!("AND (?6 IS NULL OR owner = ?6) ORDER BY created_at DESC, id DESC LIMIT ?5");
    let (from, to) = (position_columns(Position::MIN), position_columns(below));
    let owner = (owners != Owners::All).then(|| owner_column(owners.workspace()));
    db.all(sql, (from.0, from.1, to.0, to.1, limit, owner), queued)
}

pub(super) fn oldest(db: &Connection, from: Position, limit: usize) -> Result<Vec<QueuedLink>> {
    let sql = select_queued!("ORDER BY created_at, id LIMIT ?5");
    let (from, to) = (position_columns(from), position_columns(Position::MAX));
    db.all(sql, (from.0, from.1, to.0, to.1, limit), queued)
}

fn queued(row: &Row) -> Result<QueuedLink> {
    let text = |column| {
        let bytes = row.get_ref(column).ok().and_then(|value| value.as_bytes().ok());
        String::from_utf8_lossy(bytes.unwrap_or_default())
    };
    Ok(QueuedLink {
        position: position(row, 0)?,
        revision: Revision(row.get(2)?),
        owner: row.get(3).ok().map(OwnerId::from_bytes),
        key: LinkKey::from_stored(&text(4), &text(5)),
    })
}
