//! From a requested code to an answer: cache, guard, single flight, bulkhead, link store.

mod bulkhead;
mod cache;
mod filter;
mod flights;
mod guard;
mod miss_ratio;
mod scanners;
mod target;

use std::{net::IpAddr, sync::Arc};

use bulkhead::Bulkhead;
use cache::{Cache, Freshness};
use flights::{Flight, Flights};
use futures_util::{FutureExt, StreamExt, stream};
use guard::Guard;
use hopwell_core::{Entry, Fate, LinkKey, ports::StoreResult};
use jiff::Timestamp;
pub(crate) use scanners::Scanners;
use target::Found;
pub use target::{Controlled, Redirect, Resolution};
use tokio::sync::mpsc;

use crate::Node;

const PREWARMED_LINKS: usize = 10_000;
const SWEEP_HINTS: usize = 256;

/// A link that is edited without pause must not keep its visitors waiting.
const MOST_READS_PER_REQUEST: usize = 3;

pub struct Resolver {
    node: Arc<Node>,
    cache: Cache,
    guard: Arc<Guard>,
    flights: Flights,
    bulkhead: Bulkhead,
    scanners: Arc<Scanners>,
    sweep_hints: mpsc::Sender<LinkKey>,
}

/// The keys of long-expired links that reads have met.
pub(crate) type SweepHints = mpsc::Receiver<LinkKey>;

impl Resolver {
    pub(crate) fn start(node: &Arc<Node>, scanners: &Arc<Scanners>) -> (Arc<Self>, SweepHints) {
        node.background.until_stopped(miss_ratio::keep_measuring(node.clone()));
        let (sweep_hints, hints) = mpsc::channel(SWEEP_HINTS);
        let resolver = Self {
            node: node.clone(),
            cache: Cache::new(node.config.cache_bytes),
            guard: Guard::start(node),
            flights: Flights::default(),
            bulkhead: Bulkhead::new(node.config.store_timeout, &node.metrics),
            scanners: scanners.clone(),
            sweep_hints,
        };
        (Arc::new(resolver), hints)
    }

    /// Tries the exact code, then the code without trailing punctuation, then other letter cases.
    /// Only if none of these is a link does a `+` at its end ask for a preview.
    pub async fn resolve(self: &Arc<Self>, key: &LinkKey, from: IpAddr) -> Resolution {
        let now = self.node.clock.now();
        if let Some((found, Freshness::Fresh)) = self.cache.get(key, now) {
            self.node.metrics.lookups.hit.inc();
            return found.resolution(now);
        }
        // Boxed, so that a hit does not pay for moving the larger future of a miss.
        Box::pin(self.resolve_slowly(key, from)).await
    }

    async fn resolve_slowly(self: &Arc<Self>, key: &LinkKey, from: IpAddr) -> Resolution {
        if let Some(retry_after) = self.scanners.penalty(from, self.now())
            && !self.is_cached(key)
        {
            self.node.metrics.lookups.scanner.inc();
            return Resolution::Scanning { retry_after };
        }
        let (mut tried, mut found) = (key.clone(), self.find(key).await);
        let mut is_preview = false;
        if let Some(bare) = key.code.without_trailing_punctuation()
            && self.is_absent(&tried, &found)
        {
            tried = key.with_code(bare);
            found = self.find(&tried).await;
        }
        if let Some(bare) = tried.code.previewed()
            && self.is_absent(&tried, &found)
        {
            (found, is_preview) = (self.find(&key.with_code(bare)).await, true);
        }
        let now = self.now();
        match found {
            Ok(Some(found)) => {
                self.scanners.note_hits(from, 1, now);
                let resolution = found.resolution(now);
                if is_preview { Resolution::Preview(Box::new(resolution)) } else { resolution }
            }
            Ok(None) => {
                self.node.metrics.safety.unknown_codes.inc();
                self.scanners.note_miss(from, &key.code, now);
                Resolution::Unknown
            }
            Err(_) => Resolution::Unavailable,
        }
    }

    fn is_absent(&self, key: &LinkKey, found: &StoreResult<Option<Found>>) -> bool {
        found.as_ref().map_or_else(|_| self.guard.rules_out(key), Option::is_none)
    }

    /// As it is or without trailing punctuation, and however old the entry.
    fn is_cached(&self, key: &LinkKey) -> bool {
        let bare = key.code.without_trailing_punctuation().map(|bare| key.with_code(bare));
        [key].into_iter().chain(&bare).any(|key| self.cache.get(key, self.now()).is_some())
    }

    async fn find(self: &Arc<Self>, key: &LinkKey) -> StoreResult<Option<Found>> {
        let (lookups, now) = (&self.node.metrics.lookups, self.node.clock.now());
        match self.cache.get(key, now) {
            Some((found, freshness @ (Freshness::Fresh | Freshness::Due))) => {
                if freshness == Freshness::Due {
                    self.join_flight(key, Purpose::Redirect);
                }
                lookups.hit.inc();
                return Ok(Some(found));
            }
            Some((_, Freshness::Stale)) => {}
            None if self.cache.is_known_missing(key, now) => {
                lookups.negative_hit.inc();
                return Ok(None);
            }
            None if !self.guard.admits(key) => {
                lookups.guarded.inc();
                return Ok(None);
            }
            None => {}
        }
        let loaded = self.load(key).await;
        // The cache is asked again, because an edit may have withdrawn the old entry meanwhile.
        if loaded.is_err()
            && let Some((stale, _)) = self.cache.get(key, now)
        {
            lookups.stale.inc();
            return Ok(Some(stale));
        }
        if loaded.is_ok() { &lookups.miss } else { &lookups.unavailable }.inc();
        loaded
    }

    async fn load(self: &Arc<Self>, key: &LinkKey) -> StoreResult<Option<Found>> {
        let mut outcome = self.join_flight(key, Purpose::Redirect).outcome().await;
        for _ in 1..MOST_READS_PER_REQUEST {
            if !outcome.overtaken {
                break;
            }
            outcome = self.join_flight(key, Purpose::Redirect).outcome().await;
        }
        outcome.found
    }

    /// The read runs as a task of its own, so that a caller who leaves strands nobody.
    fn join_flight(self: &Arc<Self>, key: &LinkKey, purpose: Purpose) -> Flight {
        let (flight, pilot) = self.flights.join(key, || self.cache.settled(key, self.now()));
        let Some(pilot) = pilot else { return flight };
        let (resolver, key) = (self.clone(), key.clone());
        self.node.background.until_stopped(async move {
            let found = resolver.read(&key, purpose).await;
            let (cache, now) = (&resolver.cache, resolver.now());
            resolver.flights.land(pilot, found, |found| match found {
                Ok(Some(found)) => cache.insert(&key, found, now),
                Ok(None) => cache.insert_missing(&key, now),
                Err(_) => cache.extend(&key, now),
            });
            resolver.node.metrics.cache_bytes.set(cache.bytes() as i64);
        });
        flight
    }

    async fn read(&self, key: &LinkKey, purpose: Purpose) -> StoreResult<Option<Found>> {
        let reads = match purpose {
            Purpose::Redirect => &self.node.metrics.store_reads,
            Purpose::Prewarm => &self.node.metrics.prewarmed,
        };
        let read = || {
            reads.inc();
            self.node.ports.links.get(key)
        };
        let entry = self.bulkhead.run(read).await?;
        Ok(entry.map(|entry| Found::from(self.without_overdue(entry))))
    }

    /// Shows a link that is past its retention as the tombstone that it is about to become.
    pub(crate) fn without_overdue(&self, entry: Entry) -> Entry {
        match entry {
            Entry::Live(link) if self.node.is_overdue(&link) => {
                if self.sweep_hints.try_send(link.key.clone()).is_err() {
                    self.node.metrics.shed.sweep_hint.inc();
                }
                Entry::Tombstone(link.key, Fate::Expired)
            }
            entry => entry,
        }
    }

    pub(crate) async fn prewarm(self: &Arc<Self>) {
        match self.node.hot_keys(PREWARMED_LINKS).await {
            Ok(keys) => {
                let load = |key| self.join_flight(&key, Purpose::Prewarm).outcome().map(drop);
                stream::iter(keys).for_each_concurrent(8, load).await;
            }
            Err(error) => tracing::warn!(%error, "starting with a cold cache"),
        }
    }

    /// Must be called before an alias is written, so that the guard never turns it away.
    pub(crate) fn expect_alias(&self, key: &LinkKey) {
        self.guard.remember(key);
    }

    /// Must be called after a write to `key`. It outranks any read that is under way.
    pub(crate) fn changed(&self, key: &LinkKey) {
        self.flights.overtake(key, || self.cache.remove(key));
    }

    /// For a write that lost to another, or failed and so may or may not have happened. The cached
    /// entry is read again, but still answers if storage is down.
    pub(crate) fn maybe_changed(&self, key: &LinkKey) {
        self.flights.overtake(key, || self.cache.expire(key));
    }

    fn now(&self) -> Timestamp {
        self.node.clock.now()
    }
}

#[derive(Clone, Copy)]
enum Purpose {
    Redirect,
    Prewarm,
}
