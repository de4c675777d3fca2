//! Reads links' rows with the journal added in. The journal's facts extend each row's tail.

use std::collections::BTreeSet;

use hopwell_click_format::export::{BlockSummary, LinkClicks};
use hopwell_core::{LinkId, LinkRef, OwnerId};
use rusqlite::{Connection, Result};

use crate::{
    analytics::{
        journal::{self, Unfolded},
        links::read_counters,
    },
    columns::{Statements, damaged, link_key},
};

pub(super) fn page(
    db: &Connection,
    mut after: Option<LinkId>,
    limit: usize,
) -> Result<Vec<(LinkClicks, BlockSummary)>> {
    let _snapshot = db.unchecked_transaction()?;
    let mut page = Vec::new();
    // The loop repeats if some of the links turn out to be erased.
    while page.len() < limit
        && let ids @ [.., last] = &next_ids(db, after, limit)?[..]
    {
        let mut journal = journal::of_links(db, ids)?;
        for &id in ids {
            page.extend(current(db, id, journal.remove(&id).unwrap_or_default())?);
        }
        after = Some(*last);
    }
    page.truncate(limit);
    Ok(page)
}

/// Returns the next ids of the links that have a row or an entry in the journal.
fn next_ids(db: &Connection, after: Option<LinkId>, limit: usize) -> Result<Vec<LinkId>> {
    let sql = "SELECT id FROM links WHERE id > ? ORDER BY id LIMIT ?";
    let start = after.map_or(Vec::new(), |id| id.to_bytes().into());
    let with_rows = db.all(sql, (start, limit), |row| row.get(0).map(LinkId::from_bytes))?;
    let mut ids = BTreeSet::from_iter(with_rows);
    journal::each_unfolded(db, |id, _| {
        let is_early = ids.len() < limit || Some(&id) < ids.last();
        if Some(id) > after && is_early && ids.insert(id) && ids.len() > limit {
            ids.pop_last();
        }
        Ok(())
    })?;
    Ok(ids.into_iter().collect())
}

fn current(
    db: &Connection,
    id: LinkId,
    unfolded: Unfolded,
) -> Result<Option<(LinkClicks, BlockSummary)>> {
    let folded = if unfolded.forgets_earlier { None } else { folded(db, id)? };
    let Some(link) = unfolded.link else { return Ok(folded) };
    let (mut row, summary) =
        folded.unwrap_or_else(|| (LinkClicks::none(link), BlockSummary::default()));
    row.add(&unfolded.facts).map_err(damaged)?;
    Ok(Some((row, summary)))
}

fn folded(db: &Connection, id: LinkId) -> Result<Option<(LinkClicks, BlockSummary)>> {
    let sql = "SELECT number, domain, code, owner, people, bots, first_minute, last_minute, days,
               imported, sealed, tail FROM links WHERE id = ?";
    db.first(sql, [id.to_bytes()], |row| {
        let owner = row.get::<_, Option<_>>(3)?.map(OwnerId::from_bytes);
        let clicks = LinkClicks {
            link: LinkRef { id, key: link_key(row, 1)?, owner },
            counters: read_counters(row, 4)?,
            imported: row.get(9)?,
            sealed: row.get(10)?,
            tail: row.get(11)?,
        };
        let summary =
            if clicks.sealed > 0 { summary(db, row.get(0)?)? } else { BlockSummary::default() };
        Ok((clicks, summary))
    })
}

fn summary(db: &Connection, link: i64) -> Result<BlockSummary> {
    let sql = "SELECT count(*), coalesce(sum(first_minute), 0) FROM
               (SELECT first_minute FROM chunks WHERE link = ?1 UNION ALL
                SELECT first_minute FROM rollups WHERE link = ?1)";
    let read = |row: &rusqlite::Row| {
        Ok(BlockSummary { blocks: row.get(0)?, sum_of_first_minutes: row.get(1)? })
    };
    db.first(sql, [link], read).map(Option::unwrap_or_default)
}
