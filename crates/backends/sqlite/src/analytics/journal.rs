//! The journal's rows: writing them, and adding them up.

use std::{collections::BTreeMap, ops::RangeInclusive};

use hopwell_core::{Click, ClickTotals, Code, Domain, LinkId, LinkKey};
use rusqlite::{Connection, Result};
use serde::{Deserialize, Serialize};

use crate::columns::{Statements, damaged};

/// A row is a run of these in postcard's encoding, each after its link's id. It is a stored format.
#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    Clicks { domain: &'a str, code: &'a str, minute: i64, people: u64, bots: u64 },
    Forget,
}

pub(super) type Tally = BTreeMap<LinkId, Unfolded>;

/// What the journal says of one link.
#[derive(Default)]
pub(super) struct Unfolded {
    pub forgets_earlier: bool,
    /// Known if there are minutes.
    pub key: Option<LinkKey>,
    pub minutes: Vec<(i64, ClickTotals)>,
}

pub(super) fn append_clicks(db: &Connection, clicks: &[Click]) -> Result<()> {
    let mut clicks: Vec<_> = (clicks.iter())
        .map(|click| {
            (u128::from_be_bytes(click.link.id.to_bytes()), super::minute(click.at), click)
        })
        .collect();
    clicks.sort_unstable_by_key(|&(id, minute, _)| (id, minute));
    let entries = clicks.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|alike| {
        let (_, minute, Click { link, .. }) = alike[0];
        let ClickTotals { people, bots } =
            alike.iter().map(|(.., click)| click.visitor.into()).sum();
        let (domain, code) = (link.key.domain.as_stored(), link.key.code.as_str());
        (link.id, Entry::Clicks { domain, code, minute, people, bots })
    });
    append(db, entries)
}

pub(super) fn append_forgetting(db: &Connection, links: &[LinkId]) -> Result<()> {
    append(db, links.iter().map(|&id| (id, Entry::Forget)))
}

fn append<'a>(db: &Connection, entries: impl Iterator<Item = (LinkId, Entry<'a>)>) -> Result<()> {
    let mut row = Vec::new();
    for (id, entry) in entries {
        row.extend(id.to_bytes());
        row = postcard::to_extend(&entry, row).map_err(damaged)?;
    }
    db.run("INSERT INTO journal (entries) VALUES (?)", [row]).map(drop)
}

/// How far an unfinished fold has come: its last row, and the last link that it has folded.
pub(super) fn progress(db: &Connection) -> Result<Option<(i64, LinkId)>> {
    let sql = "SELECT sequence, id FROM fold_progress";
    db.first(sql, [], |row| Ok((row.get(0)?, LinkId::from_bytes(row.get(1)?))))
}

/// Adds to `tally` what some rows say of the wanted links, leaving out what has been folded.
pub(super) fn tally(
    db: &Connection,
    rows: RangeInclusive<i64>,
    is_wanted: impl Fn(&LinkId) -> bool,
    tally: &mut Tally,
) -> Result<()> {
    let progress = progress(db)?;
    let sql = "SELECT sequence, entries FROM journal WHERE sequence BETWEEN ? AND ? ORDER BY 1";
    let mut statement = db.prepare_cached(sql)?;
    let mut rows = statement.query([rows.start(), rows.end()])?;
    while let Some(row) = rows.next()? {
        let (sequence, mut unread): (i64, _) = (row.get(0)?, row.get_ref(1)?.as_blob()?);
        let folded_through = progress.filter(|&(last, _)| sequence <= last).map(|(_, id)| id);
        while let Some((&id, after_id)) = unread.split_first_chunk() {
            let (entry, rest) = postcard::take_from_bytes(after_id).map_err(damaged)?;
            let id = LinkId::from_bytes(id);
            unread = rest;
            if Some(id) > folded_through && is_wanted(&id) {
                tally.entry(id).or_default().add(entry);
            }
        }
    }
    Ok(())
}

impl Unfolded {
    fn add(&mut self, entry: Entry) {
        let Entry::Clicks { domain, code, minute, people, bots } = entry else {
            *self = Self { forgets_earlier: true, ..Self::default() };
            return;
        };
        self.key.get_or_insert_with(|| LinkKey {
            domain: Domain::from_stored(domain),
            code: Code::from_stored(code),
        });
        let totals = ClickTotals { people, bots };
        match self.minutes.last_mut() {
            Some((last, sum)) if *last == minute => *sum += totals,
            _ => {
                self.minutes.reserve_exact(1);
                self.minutes.push((minute, totals));
            }
        }
    }
}

#[cfg(test)]
mod tests;
