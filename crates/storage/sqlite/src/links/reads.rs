//! Reads of links. Each query names its index, so that it fails rather than falls back to a scan.

use hopwell_core::{
    Change, Domain, Entry, Link, LinkKey, LinkQuery, OwnerId, Owners, Page, PageBuilder, TagUse,
    Tombstone, UserId, ports::Scanned,
};
use jiff::Timestamp;
use rusqlite::{Connection, Result, params};

use super::rows::{self, select_links};
use crate::columns::{Statements, decode, encode, from_json, link_key, text, timestamp};

/// `|| ''` copies the domain. rusqlite binds the default domain's empty name with a pointer that
/// leads nowhere, and with AVX-512 each comparison with that takes 90 ns instead of 3.
pub(super) fn get(db: &Connection, key: &LinkKey) -> Result<Option<Entry>> {
    let exact = select_links!("links INDEXED BY links_by_key WHERE domain = ? || '' AND code = ?");
    let claim =
        select_links!("links INDEXED BY links_by_claim WHERE domain = ? || '' AND folded = ?");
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
    let mut candidates = match (query.owners, query.filter.indexed_tag()) {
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
    while let Some(row) = candidates.next()? {
        let flow = match rows::entry(row)? {
            Entry::Live(link) => page.offer(link),
            Entry::Damaged(damaged) => page.skip_damaged(damaged.key, rows::position(row).ok()),
            Entry::Tombstone(..) | Entry::Alias(..) => continue,
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(page.finish())
}

pub(super) fn tags(
    db: &Connection,
    owner: Option<OwnerId>,
    mut after: String,
    limit: usize,
    max_counted: usize,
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
        let newest = db.first(newest, params![owner, tag], rows::entry)?;
        let links = db.first(count, params![owner, tag, max_counted], |row| row.get(0))?;
        // A write between these reads may have taken the tag away.
        let name = match &newest {
            Some(Entry::Live(link)) => link.settings.tags.spelling_of(&tag),
            Some(Entry::Damaged(_)) => Some(tag.as_str()),
            _ => None,
        };
        if let Some(name) = name {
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
    max_bytes: usize,
) -> Result<Vec<Change>> {
    let mut select = db.prepare_cached(
        "SELECT version, at, user, fields, reason FROM link_history
         WHERE link = (SELECT row FROM links WHERE domain = ? AND code = ?) AND version < ?
         ORDER BY version DESC LIMIT ?",
    )?;
    let mut rows =
        select.query(params![key.domain.as_stored(), key.code.as_str(), below, limit])?;
    let (mut changes, mut bytes) = (Vec::new(), 0);
    while bytes < max_bytes
        && let Some(row) = rows.next()?
    {
        let fields = text(row, 3)?;
        bytes += fields.len();
        changes.push(Change {
            version: row.get(0)?,
            at: timestamp(row.get(1)?)?,
            by: row.get::<_, Option<_>>(2)?.map(UserId::from_bytes),
            reason: row.get(4)?,
            fields: from_json(fields)?,
        });
    }
    Ok(changes)
}

pub(super) fn submissions(db: &Connection, key: &LinkKey) -> Result<Vec<u8>> {
    let sql = "SELECT submissions FROM links WHERE domain = ? AND code = ?";
    let kept = db.first(sql, [key.domain.as_stored(), key.code.as_str()], |row| row.get(0))?;
    Ok(kept.unwrap_or(None).unwrap_or_default())
}

pub(super) fn tombstones(
    db: &Connection,
    from: Option<&[u8]>,
    limit: usize,
) -> Result<Scanned<Tombstone>> {
    let after: usize = from.map(decode).transpose()?.unwrap_or_default();
    let through = after + limit;
    let sql = "SELECT domain, code, origin, fate FROM links
               WHERE row > ? AND row <= ? AND fate IS NOT NULL";
    let items = db.all(sql, (after, through), |row| {
        Ok(link_key(row, 0)
            .ok()
            .map(|key| Tombstone::from_stored(key, row.get(2).ok(), row.get(3).ok())))
    })?;
    let has_more = db.prepare_cached("SELECT 1 FROM links WHERE row > ?")?.exists([through])?;
    let next = has_more.then(|| encode(&through, Vec::new())).transpose()?;
    Ok(Scanned { items: items.into_iter().flatten().collect(), next })
}

pub(super) fn chosen_keys(
    db: &Connection,
    after: Option<&LinkKey>,
    limit: usize,
) -> Result<Vec<LinkKey>> {
    let (domain, code) = after.map_or(("", ""), |key| (key.domain.as_stored(), key.code.as_str()));
    let mut select = db.prepare_cached(
        "SELECT domain, code FROM links INDEXED BY links_chosen
         WHERE origin <> 0
           AND row > coalesce((SELECT row FROM links WHERE domain = ? AND code = ?), 0)
         ORDER BY row",
    )?;
    // No visitor can ask for a key that is not text.
    let keys = select.query_map([domain, code], |row| Ok(link_key(row, 0).ok()))?;
    keys.filter_map(Result::transpose).take(limit).collect()
}

pub(super) fn expired_by(db: &Connection, cutoff: Timestamp, limit: usize) -> Result<Vec<Link>> {
    let mut select = db.prepare_cached(select_links!(
        "links INDEXED BY links_by_expiry WHERE expires_at IS NOT NULL
         AND max(expires_at, coalesce(imported_at, expires_at)) <= ?"
    ))?;
    let entries = select.query_map([cutoff.as_microsecond()], rows::entry)?;
    let links = entries.filter_map(|entry| entry.map(Entry::into_link).transpose());
    links.take(limit).collect()
}

/// Visits every entry of a backup's file, which may not have been migrated.
pub(crate) fn each_entry(
    db: &Connection,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    if !db.column_exists(None, "links", "extra")? {
        // The view hides the table from this connection only, and leaves the file as it is.
        db.execute_batch("PRAGMA temp_store = MEMORY")?;
        db.execute_batch("CREATE TEMP VIEW links AS SELECT *, NULL AS extra FROM main.links")?;
    }
    db.prepare(select_links!("links"))?.query_map([], rows::entry)?.try_for_each(|it| visit(it?))
}

/// Visits the links that were imported with a click total.
pub(crate) fn each_with_imported_clicks(
    db: &Connection,
    mut visit: impl FnMut(Link) -> Result<()>,
) -> Result<()> {
    let mut select = db.prepare(select_links!(
        "links INDEXED BY links_chosen WHERE origin <> 0 AND imported_clicks > 0"
    ))?;
    let mut entries = select.query_map([], rows::entry)?;
    entries.try_for_each(|entry| entry?.into_link().map_or(Ok(()), &mut visit))
}
