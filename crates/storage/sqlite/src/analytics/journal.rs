//! The journal's rows: writing them, and reading them by link.

pub(super) mod parts;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use hopwell_core::{Click, LinkId, LinkKey, LinkRef, OwnerId, slices::give_way};
use rusqlite::{Connection, Result};
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use crate::columns::{Statements, damaged, decode, encode};

const CLICKS_PER_CHECK: usize = 32;

/// A stored format. A journal row holds one entry for each link, in the order of the ids. Each is
/// the link's id, the entry's length, and the entry in postcard's encoding.
#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    Clicks { domain: &'a str, code: &'a str, owner: Option<[u8; 16]>, facts: &'a [u8] },
    Forget,
}

/// One link's entries in the journal, combined.
#[derive(Default)]
pub(super) struct Unfolded {
    pub forgets_earlier: bool,
    /// Set if there are facts. The owner is that of the first click.
    pub link: Option<LinkRef>,
    pub facts: Vec<u8>,
}

/// An entry's link and row. A fold takes entries in this order.
pub(super) type Place = (LinkId, i64);

/// The progress of an unfinished fold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Progress {
    pub last_row: i64,
    pub folded_through: Place,
}

pub(super) fn append_clicks(db: &Connection, labels: &mut Labels, clicks: &[Click]) -> Result<()> {
    // Labels are looked up before sorting, because reading the clicks in memory order is faster.
    let (mut all, mut bounds) = (Vec::new(), vec![0]);
    labels.each_fact(db, clicks, |fact| {
        fact.append_to(&mut all);
        bounds.push(all.len());
        if bounds.len().is_multiple_of(CLICKS_PER_CHECK) {
            give_way();
        }
    })?;
    let mut by_link: Vec<(_, usize)> = clicks.iter().map(|click| click.link.id).zip(0..).collect();
    by_link.sort_unstable();

    let (mut row, mut facts) = (Row::default(), Vec::new());
    for (number, of_link) in by_link.chunk_by(|a, b| a.0 == b.0).enumerate() {
        if number.is_multiple_of(CLICKS_PER_CHECK) {
            give_way();
        }
        facts.clear();
        for &(_, index) in of_link {
            facts.extend_from_slice(&all[bounds[index]..bounds[index + 1]]);
        }
        let LinkRef { id, key, owner } = &clicks[of_link[0].1].link;
        let (domain, code) = (key.domain.as_stored(), key.code.as_str());
        let entry =
            Entry::Clicks { domain, code, owner: owner.map(OwnerId::to_bytes), facts: &facts };
        row = row.with(*id, &entry)?;
    }
    row.append(db)
}

pub(super) fn append_forgetting(db: &Connection, mut links: Vec<LinkId>) -> Result<()> {
    links.sort_unstable();
    links.dedup();
    links.into_iter().try_fold(Row::default(), |row, id| row.with(id, &Entry::Forget))?.append(db)
}

#[derive(Default)]
struct Row {
    bytes: Vec<u8>,
    /// A buffer that is reused for each entry.
    last_entry: Vec<u8>,
}

impl Row {
    fn with(mut self, id: LinkId, entry: &Entry) -> Result<Self> {
        self.last_entry.clear();
        let last_entry = encode(entry, self.last_entry)?;
        self.bytes.extend(id.to_bytes());
        let mut bytes = encode(&last_entry.len(), self.bytes)?;
        bytes.extend_from_slice(&last_entry);
        Ok(Self { bytes, last_entry })
    }

    fn append(self, db: &Connection) -> Result<()> {
        if self.bytes.is_empty() {
            return Ok(());
        }
        db.run("INSERT INTO journal (entries) VALUES (?)", [self.bytes]).map(drop)
    }
}

pub(super) fn progress(db: &Connection) -> Result<Option<Progress>> {
    db.first("SELECT last_row, id, sequence FROM fold_progress", [], |row| {
        let folded_through = (LinkId::from_bytes(row.get(1)?), row.get(2)?);
        Ok(Progress { last_row: row.get(0)?, folded_through })
    })
}

/// Returns the unfolded entries of those of the links that have any.
pub(super) fn of_links(db: &Connection, links: &[LinkId]) -> Result<BTreeMap<LinkId, Unfolded>> {
    let mut wanted = links.to_vec();
    wanted.sort_unstable();
    matching(db, |id| wanted.binary_search(&id).is_ok())
}

/// Returns the unfolded entries of the links that are wanted.
pub(super) fn matching(
    db: &Connection,
    is_wanted: impl Fn(LinkId) -> bool,
) -> Result<BTreeMap<LinkId, Unfolded>> {
    let mut found = BTreeMap::<_, Unfolded>::new();
    each_unfolded(db, |id, entry| {
        if is_wanted(id) {
            found.entry(id).or_default().add(id, decode(entry)?);
        }
        Ok(())
    })?;
    Ok(found)
}

/// Visits every unfolded entry without decoding it. One link's entries come in their order.
pub(super) fn each_unfolded(
    db: &Connection,
    mut take: impl FnMut(LinkId, &[u8]) -> Result<()>,
) -> Result<()> {
    let progress = progress(db)?;
    let mut statement = db.prepare_cached("SELECT sequence, entries FROM journal ORDER BY 1")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        give_way();
        let (sequence, mut unread): (i64, _) = (row.get(0)?, row.get_ref(1)?.as_blob()?);
        let folded_through = progress.filter(|p| sequence <= p.last_row).map(|p| p.folded_through);
        while let Some(id) = next_id(unread) {
            let entry = take_record(&mut unread)?;
            if Some((id, sequence)) > folded_through {
                take(id, entry)?;
            }
        }
    }
    Ok(())
}

/// Merges journal rows by link, in the order of the ids. It needs little memory besides the rows.
pub(super) struct Merge<'a> {
    first_row: i64,
    unread: Vec<&'a [u8]>,
    /// The place of each row's next entry.
    heads: BinaryHeap<Reverse<Place>>,
}

impl<'a> Merge<'a> {
    pub fn new(first_row: i64, rows: &'a [Vec<u8>]) -> Self {
        let heads = rows.iter().zip(first_row..);
        let heads = heads.filter_map(|(row, sequence)| Some(Reverse((next_id(row)?, sequence))));
        Self { first_row, unread: rows.iter().map(Vec::as_slice).collect(), heads: heads.collect() }
    }

    pub fn skip_through(&mut self, place: Place) -> Result<()> {
        while self.take_if(|next| next <= place)?.is_some() {}
        Ok(())
    }

    /// Returns the next link's entries and the place of the last one. It stops early once their
    /// facts exceed `max_bytes`.
    pub fn next(&mut self, max_bytes: usize) -> Result<Option<(Place, Unfolded)>> {
        let Some(&Reverse(mut last)) = self.heads.peek() else { return Ok(None) };
        let mut link = Unfolded::default();
        while link.facts.len() <= max_bytes
            && let Some((place, entry)) = self.take_if(|(id, _)| id == last.0)?
        {
            link.add(place.0, entry);
            last = place;
        }
        Ok(Some((last, link)))
    }

    fn take_if(&mut self, wanted: impl Fn(Place) -> bool) -> Result<Option<(Place, Entry<'a>)>> {
        let Some(&Reverse(place)) = self.heads.peek().filter(|head| wanted(head.0)) else {
            return Ok(None);
        };
        let unread = &mut self.unread[(place.1 - self.first_row) as usize];
        let entry = decode(take_record(unread)?)?;
        self.heads.pop();
        self.heads.extend(next_id(unread).map(|next| Reverse((next, place.1))));
        Ok(Some((place, entry)))
    }
}

fn next_id(unread: &[u8]) -> Option<LinkId> {
    unread.first_chunk().copied().map(LinkId::from_bytes)
}

/// Takes the next entry without decoding it. The bytes must have a [`next_id`].
fn take_record<'a>(unread: &mut &'a [u8]) -> Result<&'a [u8]> {
    let (entry, rest) =
        postcard::take_from_bytes(&unread[size_of::<LinkId>()..]).map_err(damaged)?;
    *unread = rest;
    Ok(entry)
}

impl Unfolded {
    fn add(&mut self, id: LinkId, entry: Entry) {
        let Entry::Clicks { domain, code, owner, facts } = entry else {
            *self = Self { forgets_earlier: true, ..Self::default() };
            return;
        };
        let owner = owner.map(OwnerId::from_bytes);
        self.link.get_or_insert_with(|| LinkRef {
            id,
            key: LinkKey::from_stored(domain, code),
            owner,
        });
        self.facts.extend(facts);
    }
}
