//! The lowest revision that each lately changed key can have.
//!
//! A shared cache that was cut off during an edit comes back with the old value. These tell it from
//! a good one without asking the store.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use hopwell_core::{LinkKey, ports::Revision, time};
use jiff::Timestamp;
use parking_lot::RwLock;

use super::shared::REMEMBER_CHANGES_FOR;

/// In each of two generations.
const MAX_KEYS: usize = 100_000;

pub(super) struct MinVersions {
    /// Two keys with one hash share the higher floor, which costs a read and nothing else.
    hasher: RandomState,
    /// How far ahead of this node's clock that of an entry's writer may be.
    skew: Duration,
    known: RwLock<Known>,
}

struct Known {
    newer: Generation,
    older: Generation,
    /// Nothing is known of the changes before this.
    heard_from: Timestamp,
    /// Changes up to this have been missed, or dropped for room.
    lost_until: Timestamp,
}

#[derive(Default)]
struct Generation {
    floors: HashMap<u64, Revision>,
    first_at: Option<Timestamp>,
    last_at: Timestamp,
}

impl MinVersions {
    pub fn new(now: Timestamp, skew: Duration) -> Self {
        let (newer, older) = Default::default();
        let known = Known { newer, older, heard_from: now, lost_until: Timestamp::MIN };
        Self { hasher: RandomState::new(), skew, known: RwLock::new(known) }
    }

    pub fn raise(&self, key: &LinkKey, revision: Revision, now: Timestamp) {
        if revision <= Revision::FIRST {
            return;
        }
        let mut known = self.known.write();
        let is_old = |first_at| time::after(first_at, REMEMBER_CHANGES_FOR) < now;
        if known.newer.floors.len() >= MAX_KEYS || known.newer.first_at.is_some_and(is_old) {
            known.lost_until = known.lost_until.max(known.older.last_at);
            known.older = std::mem::take(&mut known.newer);
        }
        let Generation { floors, first_at, last_at } = &mut known.newer;
        let floor = floors.entry(self.hasher.hash_one(key)).or_insert(revision);
        *floor = revision.max(*floor);
        first_at.get_or_insert(now);
        *last_at = now.max(*last_at);
    }

    /// Whether what the store held at `read_at` is still what it holds, as far as this node knows.
    pub fn vouch_for(&self, key: &LinkKey, revision: Revision, read_at: Timestamp) -> bool {
        let (known, hash) = (self.known.read(), self.hasher.hash_one(key));
        let floor = known.newer.floors.get(&hash).max(known.older.floors.get(&hash));
        read_at >= time::after(known.heard_from.max(known.lost_until), self.skew)
            && floor.is_none_or(|&floor| revision >= floor)
    }

    pub fn have_replayed_from(&self, from: Timestamp) {
        self.known.write().heard_from = from;
    }

    pub fn begin_again(&self, now: Timestamp) {
        let mut known = self.known.write();
        (known.newer, known.older, known.lost_until) =
            (Default::default(), Default::default(), now);
    }
}

#[cfg(test)]
mod tests;
