//! The in-process caches: one of links, bounded in bytes, and one of codes that were not found.
//!
//! The two are separate, so that guessed codes cannot evict links. Writers hold the lock in
//! `SingleFlight`.

use std::time::Duration;

use hopwell_core::{Code, LinkKey, time};
use jiff::Timestamp;
use quick_cache::{Weighter, sync};

use super::target::Found;
use crate::random::jittered;

const LIFETIME: Duration = Duration::from_secs(4 * 3_600);
const MEAN_EARLY_REFRESH: Duration = Duration::from_secs(600);
const PAUSE_AFTER_FAILED_REFRESH: Duration = Duration::from_secs(5);
const MISS_LIFETIME: Duration = Duration::from_secs(30);
/// Used where another node may create the code, because generated codes are not in the change feed.
/// A miss in the shared cache and a miss here must together last less than a second.
pub(super) const SHORT_MISS_LIFETIME: Duration = Duration::from_millis(400);
const MAX_MISSES: usize = 10_000;

/// An entry's size apart from its text: its slot, its share of the evicted keys that the cache
/// remembers, and the gaps that the allocator leaves around it. `cargo xtask bench scale` checks it.
const ENTRY_OVERHEAD: u64 = 540;

pub(super) struct Cache {
    links: sync::Cache<LinkKey, Slot, Size>,
    /// Keyed by the folded key, so that a new alias clears a miss in any letter case.
    misses: sync::Cache<LinkKey, Miss>,
    miss_lifetime: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Freshness {
    Fresh,
    /// Valid, but due for a refresh in the background.
    Due,
    /// Served only if reloading it fails.
    Stale,
}

/// Times are in seconds since 1970.
#[derive(Clone)]
enum Slot {
    Entry {
        found: Found,
        due_at: i64,
        stale_at: i64,
    },
    /// Points from another letter case to an alias, so that an edit has only one slot to remove.
    SpellingOf(Code),
}

#[derive(Clone)]
struct Miss {
    code: Code,
    until: Timestamp,
}

impl Cache {
    pub fn new(bytes: u64, is_only_cache: bool) -> Self {
        let expected_entries = (bytes / (ENTRY_OVERHEAD + 100)) as usize;
        Self {
            links: sync::Cache::with_weighter(expected_entries, bytes, Size),
            misses: sync::Cache::new(MAX_MISSES),
            miss_lifetime: if is_only_cache { MISS_LIFETIME } else { SHORT_MISS_LIFETIME },
        }
    }

    pub fn get(&self, key: &LinkKey, now: Timestamp) -> Option<(Found, Freshness)> {
        let slot = match self.links.get(key)? {
            Slot::SpellingOf(code) => self.links.get(&key.with_code(code))?,
            slot => slot,
        };
        let Slot::Entry { found, due_at, stale_at } = slot else { return None };
        let freshness = match now.as_second() {
            now if now < due_at => Freshness::Fresh,
            now if now < stale_at => Freshness::Due,
            _ => Freshness::Stale,
        };
        Some((found, freshness))
    }

    pub fn is_known_missing(&self, key: &LinkKey, now: Timestamp) -> bool {
        (self.misses.get(&key.folded()))
            .is_some_and(|miss| miss.code == key.code && now < miss.until)
    }

    /// Returns the cached answer if it needs no reload. The inner `None` is a cached miss.
    pub fn fresh_answer(&self, key: &LinkKey, now: Timestamp) -> Option<Option<Found>> {
        match self.get(key, now) {
            Some((found, Freshness::Fresh)) => Some(Some(found)),
            Some(_) => None,
            None => self.is_known_missing(key, now).then_some(None),
        }
    }

    pub fn insert(&self, requested: &LinkKey, found: &Found, now: Timestamp) {
        if requested != found.key() {
            self.links.insert(requested.clone(), Slot::SpellingOf(found.key().code.clone()));
        }
        // XFetch: an exponentially distributed head start, so that a link in use is refreshed
        // before it is stale. Single flight makes one draw per entry enough.
        let head_start = MEAN_EARLY_REFRESH.mul_f64((-fastrand::f64().ln()).clamp(0.1, 6.0));
        let lifetime = jittered(LIFETIME);
        self.put(found.clone(), after(now, lifetime - head_start), after(now, lifetime));
    }

    pub fn insert_missing(&self, key: &LinkKey, now: Timestamp) {
        self.links.remove(key);
        let miss = Miss { code: key.code.clone(), until: time::after(now, self.miss_lifetime) };
        self.misses.insert(key.folded(), miss);
    }

    /// Keeps an entry in use after a failed read, and schedules a retry in the background.
    pub fn extend(&self, key: &LinkKey, now: Timestamp) {
        if let Some((found, _)) = self.get(key, now) {
            let retry_at = after(now, jittered(PAUSE_AFTER_FAILED_REFRESH));
            self.put(found, retry_at, after(now, MEAN_EARLY_REFRESH));
        }
    }

    pub fn expire(&self, key: &LinkKey) {
        match self.links.peek(key) {
            Some(Slot::Entry { found, .. }) => self.put(found, i64::MIN, i64::MIN),
            _ => self.remove(key),
        }
    }

    pub fn remove(&self, key: &LinkKey) {
        self.links.remove(key);
        self.misses.remove(&key.folded());
    }

    pub fn clear(&self) {
        self.links.clear();
        self.misses.clear();
    }

    pub fn bytes(&self) -> u64 {
        self.links.weight()
    }

    fn put(&self, found: Found, due_at: i64, stale_at: i64) {
        self.links.insert(found.key().clone(), Slot::Entry { found, due_at, stale_at });
    }
}

fn after(now: Timestamp, duration: Duration) -> i64 {
    now.as_second() + duration.as_secs() as i64
}

#[derive(Clone)]
struct Size;

impl Weighter<LinkKey, Slot> for Size {
    fn weight(&self, key: &LinkKey, slot: &Slot) -> u64 {
        let content = match slot {
            Slot::Entry { found, .. } => found.bytes(),
            Slot::SpellingOf(_) => 0,
        };
        ENTRY_OVERHEAD + (2 * key.code.as_str().len() + content) as u64
    }
}
