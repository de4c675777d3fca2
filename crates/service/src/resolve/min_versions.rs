//! The lowest valid revision of each recently changed key.
//!
//! A shared cache that was unreachable during an edit comes back with the old value. The minimum
//! revision detects such a value without asking the store.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use hopwell_core::{LinkKey, ports::Revision, time};
use jiff::Timestamp;
use parking_lot::RwLock;

use super::shared::REMEMBER_CHANGES_FOR;

/// The size of each of the two generations.
const MAX_KEYS: usize = 100_000;

pub(super) struct MinVersions {
    /// Keys whose hashes collide share the higher minimum, which only costs an extra read.
    hasher: RandomState,
    /// How far the clock of an entry's writer may be ahead of this node's.
    skew: Duration,
    known: RwLock<Known>,
}

struct Known {
    newer: Generation,
    older: Generation,
    /// Changes before this time are unknown.
    known_from: Timestamp,
    /// Changes up to this time may have been missed or evicted.
    lost_until: Timestamp,
}

#[derive(Default)]
struct Generation {
    min_versions: HashMap<u64, Revision>,
    first_at: Option<Timestamp>,
    last_at: Timestamp,
}

impl MinVersions {
    pub fn new(now: Timestamp, skew: Duration) -> Self {
        let (newer, older) = Default::default();
        let known = Known { newer, older, known_from: now, lost_until: Timestamp::MIN };
        Self { hasher: RandomState::new(), skew, known: RwLock::new(known) }
    }

    pub fn raise(&self, key: &LinkKey, revision: Revision, now: Timestamp) {
        if revision <= Revision::FIRST {
            return;
        }
        let mut known = self.known.write();
        let is_old = |first_at| time::after(first_at, REMEMBER_CHANGES_FOR) < now;
        if known.newer.min_versions.len() >= MAX_KEYS || known.newer.first_at.is_some_and(is_old) {
            known.lost_until = known.lost_until.max(known.older.last_at);
            known.older = std::mem::take(&mut known.newer);
        }
        let Generation { min_versions, first_at, last_at } = &mut known.newer;
        let min_version = min_versions.entry(self.hasher.hash_one(key)).or_insert(revision);
        *min_version = revision.max(*min_version);
        first_at.get_or_insert(now);
        *last_at = now.max(*last_at);
    }

    /// Whether a value that was read from the store at `read_at` is still current, as far as this
    /// node knows.
    pub fn is_up_to_date(&self, key: &LinkKey, revision: Revision, read_at: Timestamp) -> bool {
        let (known, hash) = (self.known.read(), self.hasher.hash_one(key));
        let min_version =
            known.newer.min_versions.get(&hash).max(known.older.min_versions.get(&hash));
        read_at >= time::after(known.known_from.max(known.lost_until), self.skew)
            && min_version.is_none_or(|&min_version| revision >= min_version)
    }

    pub fn have_replayed_from(&self, from: Timestamp) {
        self.known.write().known_from = from;
    }

    pub fn reset(&self, now: Timestamp) {
        let mut known = self.known.write();
        (known.newer, known.older, known.lost_until) =
            (Default::default(), Default::default(), now);
    }
}

#[cfg(test)]
mod tests;
