//! Reads a stretch of a list in order, by merging the nodes that hold parts of it.

use std::collections::{BTreeMap, BTreeSet};

use hopwell_core::{Entry, Link, LinkKey, ports::StoreResult};

use super::{keys, nodes};
use crate::{
    links::{self, key_from},
    pace::together,
    store::Store,
};

const ROWS_PER_READ: usize = 256;
/// While few rows are in hand, this many nodes are read at once.
const READ_AHEAD: usize = 8;

pub(super) struct Walk<'a> {
    store: &'a Store,
    list: Vec<u8>,
    end: Vec<u8>,
    /// Every row up to here has been handed out.
    passed: Vec<u8>,
    in_hand: BTreeMap<Vec<u8>, LinkKey>,
    unread: BTreeSet<Unread>,
}

pub(super) struct Listed {
    pub key: Vec<u8>,
    link: LinkKey,
}

/// The rest of a node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unread {
    after: Vec<u8>,
    node: Vec<u8>,
    /// Known if the node is to be read from its start.
    pointed_to_at: Option<i64>,
}

type Found = (Vec<u8>, Option<String>, Option<String>, Option<i64>);

impl<'a> Walk<'a> {
    /// Neither bound is included.
    pub async fn between(
        store: &'a Store,
        list: Vec<u8>,
        after: Vec<u8>,
        end: Vec<u8>,
    ) -> StoreResult<Self> {
        // The pointers to these nodes lie before the stretch, though some of their rows may not.
        let deepest = store.nodes.deepest(&store.db, &list, &after).await?;
        let on_the_way = (0..=deepest).map(|depth| after[..depth].to_vec());
        let unread =
            on_the_way.map(|node| Unread { after: after.clone(), node, pointed_to_at: None });
        let unread = unread.collect();
        Ok(Self { store, list, end, passed: after, in_hand: BTreeMap::new(), unread })
    }

    pub fn is_over(&self) -> bool {
        self.in_hand.is_empty() && self.unread.is_empty()
    }

    pub fn passed(&self) -> &[u8] {
        &self.passed
    }

    /// The next rows, after one round of reads at most. There may be none before it is over.
    pub async fn take(&mut self, most: usize) -> StoreResult<Vec<Listed>> {
        if !self.has_next_in_hand() {
            self.read_on().await?;
        }
        let mut rows = Vec::new();
        while rows.len() < most
            && self.has_next_in_hand()
            && let Some((key, link)) = self.in_hand.pop_first()
        {
            rows.push(Listed { key, link });
        }
        match (rows.last(), self.unread.first()) {
            (Some(last), _) => self.passed.clone_from(&last.key),
            (None, Some(next)) if !self.has_next_in_hand() => self.passed.clone_from(&next.after),
            _ => {}
        }
        Ok(rows)
    }

    /// The links that these rows name, if they can be read and still belong there.
    pub async fn links(&self, rows: &[Listed]) -> StoreResult<Vec<Link>> {
        let entries = together(rows.iter().map(|row| self.entry(row)).collect()).await?;
        Ok(entries.into_iter().flatten().filter_map(Entry::into_link).collect())
    }

    /// `None` if the row is stale.
    pub async fn entry(&self, row: &Listed) -> StoreResult<Option<Entry>> {
        let is_this = |(list, key): &(_, _)| *list == self.list && *key == row.key;
        Ok(links::get_exactly(&self.store.db, &row.link).await?.filter(|entry| match entry {
            Entry::Live(link) => keys::listings(link).iter().any(is_this),
            Entry::Tombstone(..) => false,
            Entry::Damaged(_) => true,
        }))
    }

    fn has_next_in_hand(&self) -> bool {
        let first = self.in_hand.keys().next();
        first.is_some_and(|key| self.unread.first().is_none_or(|unread| *key <= unread.after))
    }

    async fn read_on(&mut self) -> StoreResult<()> {
        let at_once = if self.in_hand.len() < READ_AHEAD * ROWS_PER_READ { READ_AHEAD } else { 1 };
        let parts: Vec<_> = (0..at_once).map_while(|_| self.unread.pop_first()).collect();
        let pages = together(parts.iter().map(|part| self.read(part)).collect()).await?;
        for (Unread { node, .. }, page) in parts.into_iter().zip(pages) {
            if let Some((last, ..)) = page.get(ROWS_PER_READ - 1) {
                self.unread.insert(Unread { after: last.clone(), node, pointed_to_at: None });
            }
            for (key, domain, code, pointed_to_at) in page {
                if let (Some(domain), Some(code)) = (domain, code) {
                    self.in_hand.insert(key, key_from(&domain, &code));
                } else {
                    self.unread.insert(Unread { after: key.clone(), node: key, pointed_to_at });
                }
            }
        }
        Ok(())
    }

    async fn read(
        &self,
        Unread { after, node, pointed_to_at }: &Unread,
    ) -> StoreResult<Vec<Found>> {
        let cql = "SELECT key, domain, code, WRITETIME(pointer) FROM $.lists
                   WHERE list = ? AND node = ? AND key > ? AND key < ? LIMIT ?";
        let db = &self.store.db;
        let page = db.read(cql, (&self.list, node, after, &self.end, ROWS_PER_READ as i32)).await?;
        if let Some(time) = pointed_to_at
            && page.is_empty()
            && !self.end.starts_with(node)
        {
            nodes::prune(db, &self.list, node, *time, self.store.now().await?).await?;
        }
        Ok(page)
    }
}
