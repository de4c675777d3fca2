//! Changes to a link and to the tables that follow it. The caller holds the write transaction.

use hopwell_core::{Change, Fate, Label, Link, LinkKey, Origin, Safety, UserId, ports::Write};
use jiff::Timestamp;
use rusqlite::{Connection, Result, ToSql, params};

use super::rows;
use crate::columns::{Statements, to_json};

pub(super) fn put_if_absent(db: &Connection, link: &Link) -> Result<Write> {
    let (domain, folded) = (link.key.domain.as_stored(), link.key.code.folded());
    let claim = "SELECT 1 FROM links WHERE domain = ? AND folded = ?";
    if db.prepare_cached(claim)?.exists([domain, folded.as_str()])? {
        return Ok(Write::Conflict);
    }
    let inserted = run_with_editable_columns(
        db,
        "INSERT INTO links (version, owner, long_url, title, tags, expires_at, paused,
                            redirect_status, safety, domain, code, origin, folded, id, created_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        link,
        params![
            domain,
            link.key.code.as_str(),
            rows::origin_column(link.origin),
            (link.origin == Origin::Alias).then_some(folded.as_str()),
            link.id.to_bytes(),
            link.created_at.as_microsecond(),
        ],
    )?;
    if inserted == 1 {
        let row = db.last_insert_rowid();
        index(db, row, link)?;
        link.first_change().map(|change| record(db, row, &change)).transpose()?;
    }
    Ok(Write::applied_if(inserted == 1))
}

pub(super) fn update(db: &Connection, link: &Link, change: &Change) -> Result<Write> {
    let Some(row) = row_at_version(db, &link.key, link.version - 1)? else {
        return Ok(Write::Conflict);
    };
    run_with_editable_columns(
        db,
        "UPDATE links SET version = ?, owner = ?, long_url = ?, title = ?, tags = ?,
                          expires_at = ?, paused = ?, redirect_status = ?, safety = ? WHERE row = ?",
        link,
        params![row],
    )?;
    unindex(db, row)?;
    index(db, row, link)?;
    record(db, row, change)?;
    Ok(Write::Applied)
}

fn record(db: &Connection, row: i64, change: &Change) -> Result<usize> {
    let (at, by) = (change.at.as_microsecond(), change.by.map(UserId::to_bytes));
    db.run(
        "INSERT INTO link_history (link, version, at, user, fields, reason)
         VALUES (?, ?, ?, ?, ?, ?)",
        params![row, change.version, at, by, to_json(&change.fields)?, change.reason],
    )
}

pub(super) fn bury(db: &Connection, key: &LinkKey, version: u32, fate: Fate) -> Result<Write> {
    let Some(row) = row_at_version(db, key, version)? else {
        return Ok(Write::Conflict);
    };
    // Replacing the row leaves nothing of it, whatever columns it has gained.
    db.run(
        "REPLACE INTO links (row, domain, code, origin, folded, fate)
         SELECT row, domain, code, origin, folded, ? FROM links WHERE row = ?",
        params![rows::fate_column(fate), row],
    )?;
    unindex(db, row)?;
    db.run("DELETE FROM link_history WHERE link = ?", [row])?;
    Ok(Write::Applied)
}

fn row_at_version(db: &Connection, key: &LinkKey, version: u32) -> Result<Option<i64>> {
    db.first(
        "SELECT row FROM links WHERE domain = ? AND code = ? AND version = ?",
        params![key.domain.as_stored(), key.code.as_str(), version],
        |row| row.get(0),
    )
}

/// Binds the columns that an edit can change, and then `rest`.
fn run_with_editable_columns(
    db: &Connection,
    sql: &str,
    link: &Link,
    rest: &[&dyn ToSql],
) -> Result<usize> {
    let settings = &link.settings;
    let tags = settings.tags.as_slice();
    let editable = params![
        link.version,
        rows::owner_column(link.owner),
        settings.destination.as_str(),
        settings.title.as_ref().map(Label::as_str),
        (!tags.is_empty()).then(|| to_json(tags)).transpose()?,
        settings.expires_at.map(Timestamp::as_microsecond),
        settings.paused,
        settings.redirect_status.number(),
        (link.safety != Safety::default()).then(|| to_json(&link.safety)).transpose()?,
    ];
    db.run(sql, &*[editable, rest].concat())
}

fn index(db: &Connection, row: i64, link: &Link) -> Result<()> {
    for tag in link.settings.tags.folded() {
        db.run(
            "INSERT OR IGNORE INTO link_tags (link, tag, owner, created_at, id)
             SELECT row, ?, owner, created_at, id FROM links WHERE row = ?",
            params![tag.as_str(), row],
        )?;
    }
    for mark in link.safety.marks() {
        db.run(
            "INSERT OR IGNORE INTO link_marks (link, mark, created_at, id)
             SELECT row, ?, created_at, id FROM links WHERE row = ?",
            params![mark, row],
        )?;
    }
    Ok(())
}

fn unindex(db: &Connection, row: i64) -> Result<usize> {
    db.run("DELETE FROM link_tags WHERE link = ?", [row])?;
    db.run("DELETE FROM link_marks WHERE link = ?", [row])
}
