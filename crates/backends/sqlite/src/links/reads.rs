//! Each query names its index, so that it fails rather than falls back to a scan.

use hopwell_core::{
    Change, Domain, Entry, Link, LinkKey, LinkQuery, Owners, Page, PageBuilder, TagUse, UserId,
};
use jiff::Timestamp;
use rusqlite::{Connection, Result, params};

use super::rows::{self, select_links};
use crate::columns::{Statements, from_json, link_key, text, timestamp};

pub(super) fn get(db: &Connection, key: &LinkKey) -> Result<Option<Entry>> {
    let exact = select_links!("links INDEXED BY links_by_key WHERE domain = ? AND code = ?");
    let claim = select_links!("links INDEXED BY links_by_claim WHERE domain = ? AND folded = ?");
    let domain = key.domain.as_stored();
    match db.first(exact, [domain, key.code.as_str()], rows::entry)? {
        None => db.first(claim, [domain, key.code.folded().as_str()], rows::entry),
        found => Ok(found),
    }
}

pub(super) fn has_entries(db: &Connection, domain: &Domain) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM links INDEXED BY links_by_key WHERE domain = ?")?
        .exists([domain.as_stored()])
}

pub(super) fn list(db: &Connection, query: &LinkQuery) -> Result<Page> {
    let (created_at, id) = match query.after {
        Some(after) => (after.created_at.as_microsecond(), after.id.to_bytes()),
        None => (i64::MAX, [0; 16]),
    };
    let mut statement;
    let mut candidates = match (query.owners, query.filter.folded_tag()) {
        (Owners::All, _) if let Some(mark) = query.filter.mark() => {
            statement = db.prepare_cached(select_links!(
                "link_marks AS m INDEXED BY link_marks_by_age CROSS JOIN links ON row = m.link
                 WHERE m.mark = ? AND (m.created_at, m.id) < (?, ?)
                 ORDER BY m.created_at DESC, m.id DESC"
            ))?;
            statement.query(params![mark, created_at, id])?
        }
        (Owners::All, _) => {
            statement = db.prepare_cached(select_links!(
                "links INDEXED BY links_by_age WHERE fate IS NULL AND (created_at, id) < (?, ?)
                 ORDER BY created_at DESC, id DESC"
            ))?;
            statement.query(params![created_at, id])?
        }
        (Owners::Only(owner), None) => {
            statement = db.prepare_cached(select_links!(
                "links INDEXED BY links_by_owner
                 WHERE fate IS NULL AND owner = ? AND (created_at, id) < (?, ?)
                 ORDER BY created_at DESC, id DESC"
            ))?;
            statement.query(params![rows::owner_column(owner), created_at, id])?
        }
        (Owners::Only(owner), Some(tag)) => {
            statement = db.prepare_cached(select_links!(
                "link_tags AS t INDEXED BY link_tags_by_owner CROSS JOIN links ON row = t.link
                 WHERE t.owner = ? AND t.tag = ? AND (t.created_at, t.id) < (?, ?)
                 ORDER BY t.created_at DESC, t.id DESC"
            ))?;
            statement.query(params![rows::owner_column(owner), tag, created_at, id])?
        }
    };
    let mut page = PageBuilder::new(query);
    while let Some(row) = candidates.next()?
        && page.offer(rows::link(row)?).is_continue()
    {}
    Ok(page.finish())
}

pub(super) fn tags(
    db: &Connection,
    owner: Option<UserId>,
    mut after: String,
    limit: usize,
    most_counted: usize,
) -> Result<Vec<TagUse>> {
    let next = "SELECT tag FROM link_tags INDEXED BY link_tags_by_owner
                WHERE owner = ? AND tag > ? ORDER BY tag LIMIT 1";
    let newest = select_links!(
        "link_tags AS t INDEXED BY link_tags_by_owner CROSS JOIN links ON row = t.link
         WHERE t.owner = ? AND t.tag = ? ORDER BY t.created_at DESC, t.id DESC LIMIT 1"
    );
    let count = "SELECT count(*) FROM (SELECT 1 FROM link_tags INDEXED BY link_tags_by_owner
                                       WHERE owner = ? AND tag = ? LIMIT ?)";
    let (owner, mut tags) = (rows::owner_column(owner), Vec::new());
    while tags.len() < limit
        && let Some(tag) = db.first(next, params![owner, after], |row| row.get::<_, String>(0))?
    {
        let link = db.first(newest, params![owner, tag], rows::link)?;
        let links = db.first(count, params![owner, tag, most_counted], |row| row.get(0))?;
        // A write between these reads may have taken the tag away.
        if let Some(name) = link.as_ref().and_then(|link| link.settings.tags.spelling_of(&tag)) {
            tags.push(TagUse { name: name.to_owned(), links: links.unwrap_or_default() });
        }
        after = tag;
    }
    Ok(tags)
}

pub(super) fn history(
    db: &Connection,
    key: &LinkKey,
    below: u32,
    limit: usize,
) -> Result<Vec<Change>> {
    db.all(
        "SELECT version, at, user, fields, reason FROM link_history
         WHERE link = (SELECT row FROM links WHERE domain = ? AND code = ?) AND version < ?
         ORDER BY version DESC LIMIT ?",
        params![key.domain.as_stored(), key.code.as_str(), below, limit],
        |row| {
            Ok(Change {
                version: row.get(0)?,
                at: timestamp(row.get(1)?)?,
                by: row.get::<_, Option<_>>(2)?.map(UserId::from_bytes),
                reason: row.get(4)?,
                fields: from_json(text(row, 3)?)?,
            })
        },
    )
}

pub(super) fn chosen_keys(
    db: &Connection,
    after: Option<&LinkKey>,
    limit: usize,
) -> Result<Vec<LinkKey>> {
    let (domain, code) = after.map_or(("", ""), |key| (key.domain.as_stored(), key.code.as_str()));
    db.all(
        "SELECT domain, code FROM links INDEXED BY links_chosen
         WHERE origin <> 0
           AND row > coalesce((SELECT row FROM links WHERE domain = ? AND code = ?), 0)
         ORDER BY row LIMIT ?",
        params![domain, code, limit],
        |row| link_key(row, 0),
    )
}

pub(super) fn expired_by(db: &Connection, cutoff: Timestamp, limit: usize) -> Result<Vec<Link>> {
    let sql = select_links!(
        "links INDEXED BY links_by_expiry WHERE expires_at IS NOT NULL
         AND max(expires_at, coalesce(imported_at, expires_at)) <= ? LIMIT ?"
    );
    db.all(sql, params![cutoff.as_microsecond(), limit], rows::link)
}
