//! The journal's rows: writing them, and adding them up.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use hopwell_core::{Click, ClickTotals, Code, Domain, LinkId, LinkKey};
use rusqlite::{Connection, Result};
use serde::{Deserialize, Serialize};

use crate::columns::{Statements, damaged};

/// A row is a run of these in postcard's encoding, each after its link's id, in the order of the
/// ids. It is a stored format.
#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    Clicks { domain: &'a str, code: &'a str, minute: i64, people: u64, bots: u64 },
    Forget,
}

/// What the journal says of one link.
#[derive(Default)]
pub(super) struct Unfolded {
    pub forgets_earlier: bool,
    /// Known if there are minutes.
    pub key: Option<LinkKey>,
    pub minutes: Vec<(i64, ClickTotals)>,
}

pub(super) fn append_clicks(db: &Connection, clicks: &[Click]) -> Result<()> {
    let mut clicks: Vec<_> = clicks.iter().map(|c| (c.link.id, super::minute(c.at), c)).collect();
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

pub(super) fn append_forgetting(db: &Connection, mut links: Vec<LinkId>) -> Result<()> {
    links.sort_unstable();
    append(db, links.into_iter().map(|id| (id, Entry::Forget)))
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

/// What the journal says of some links, leaving out what has been folded.
pub(super) fn tally(db: &Connection, links: &[LinkId]) -> Result<BTreeMap<LinkId, Unfolded>> {
    let mut tally: BTreeMap<_, _> = links.iter().map(|&id| (id, Unfolded::default())).collect();
    let progress = progress(db)?;
    let mut statement = db.prepare_cached("SELECT sequence, entries FROM journal ORDER BY 1")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (sequence, mut unread): (i64, _) = (row.get(0)?, row.get_ref(1)?.as_blob()?);
        let folded_through = progress.filter(|&(last, _)| sequence <= last).map(|(_, id)| id);
        while let Some(id) = next_id(unread) {
            let entry = take_entry(&mut unread)?;
            if let Some(link) = tally.get_mut(&id).filter(|_| Some(id) > folded_through) {
                link.add(entry);
            }
        }
    }
    Ok(tally)
}

/// What some rows say of each link, in the order of the ids. It needs no memory besides the rows.
pub(super) struct Merge<'a> {
    unread: Vec<&'a [u8]>,
    /// Each row's next id, with the row's index, which keeps a link's entries in their order.
    heads: BinaryHeap<Reverse<(LinkId, usize)>>,
}

impl<'a> Merge<'a> {
    pub fn new(rows: &'a [Vec<u8>]) -> Self {
        let heads = rows.iter().zip(0..).filter_map(|(row, n)| Some(Reverse((next_id(row)?, n))));
        Self { unread: rows.iter().map(Vec::as_slice).collect(), heads: heads.collect() }
    }

    fn take_link(&mut self, id: LinkId) -> Result<Unfolded> {
        let mut link = Unfolded::default();
        while let Some(&Reverse((_, row))) = self.heads.peek().filter(|head| head.0.0 == id) {
            self.heads.pop();
            link.add(take_entry(&mut self.unread[row])?);
            self.heads.extend(next_id(self.unread[row]).map(|next| Reverse((next, row))));
        }
        Ok(link)
    }
}

impl Iterator for Merge<'_> {
    type Item = Result<(LinkId, Unfolded)>;

    fn next(&mut self) -> Option<Self::Item> {
        let &Reverse((id, _)) = self.heads.peek()?;
        Some(self.take_link(id).map(|link| (id, link)))
    }
}

fn next_id(unread: &[u8]) -> Option<LinkId> {
    unread.first_chunk().copied().map(LinkId::from_bytes)
}

/// For bytes that have a [`next_id`].
fn take_entry<'a>(unread: &mut &'a [u8]) -> Result<Entry<'a>> {
    let (entry, rest) =
        postcard::take_from_bytes(&unread[size_of::<LinkId>()..]).map_err(damaged)?;
    *unread = rest;
    Ok(entry)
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
            _ => self.minutes.push((minute, totals)),
        }
    }
}

#[cfg(test)]
mod tests;
