//! What happens on a miss: one read for all who wait, from the shared cache or else the store.

use std::sync::Arc;

use hopwell_core::{Entry, LinkKey, ports::StoreResult};

use super::{
    Resolver,
    flights::{Flight, Pilot},
    target::Found,
};

/// A link that is edited without pause must not keep its visitors waiting.
const MAX_READS_PER_REQUEST: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Redirect,
    Prewarm,
}

impl Resolver {
    pub(super) async fn load(self: &Arc<Self>, key: &LinkKey) -> StoreResult<Option<Found>> {
        let mut outcome = self.join_flight(key, Purpose::Redirect).outcome().await;
        for _ in 1..MAX_READS_PER_REQUEST {
            if !outcome.overtaken {
                break;
            }
            outcome = self.join_flight(key, Purpose::Redirect).outcome().await;
        }
        outcome.found
    }

    /// The read runs as a task of its own, so that a caller who leaves strands nobody.
    pub(super) fn join_flight(self: &Arc<Self>, key: &LinkKey, purpose: Purpose) -> Flight {
        let (flight, pilot) = self.flights.join(key, || self.cache.settled(key, self.now()));
        let Some(pilot) = pilot else { return flight };
        let (resolver, key) = (self.clone(), key.clone());
        self.context.background.until_stopped(async move {
            match resolver.shared {
                None => resolver.land(pilot, &key, resolver.read(&key, purpose).await),
                // Boxed, so that a node without one does not pay for the size of this future.
                Some(_) => Box::pin(resolver.fly_by_shared_cache(pilot, &key, purpose)).await,
            }
        });
        flight
    }

    async fn fly_by_shared_cache(&self, pilot: Pilot, key: &LinkKey, purpose: Purpose) {
        let Some(shared) = &self.shared else { return };
        // A node that lags cannot tell an outdated entry, so the store comes first for it.
        let is_current = self.is_current();
        if is_current && let Some(answer) = shared.get(key).await {
            return self.land(pilot, key, Ok(answer));
        }
        let read_at = self.now();
        let mut answer = self.read(key, purpose).await;
        if !is_current {
            if answer.is_err()
                && self.cache.get(key, read_at).is_none()
                && let Some(Some(entry)) = shared.get(key).await
            {
                answer = Ok(Some(entry));
            }
            return self.land(pilot, key, answer);
        }
        self.land(pilot, key, answer.clone());
        match answer {
            Ok(Some(entry)) => shared.put(entry, read_at).await,
            Ok(None) => shared.put_nothing(key, self.guard.may_be_generated(key), read_at).await,
            Err(_) => {}
        }
    }

    async fn read(&self, key: &LinkKey, purpose: Purpose) -> StoreResult<Option<Entry>> {
        let reads = match purpose {
            Purpose::Redirect => &self.context.metrics.store_reads,
            Purpose::Prewarm => &self.context.metrics.prewarmed,
        };
        let read = || {
            reads.inc();
            self.store.look_up(key)
        };
        let (found, links) = (self.bulkhead.run(read).await?, &self.store);
        if let Some(Entry::Damaged(link)) = &found {
            self.damage.record(&link.key);
            return Err(link.error());
        }
        if found.is_some() || !links.spans_regions() {
            return Ok(found);
        }
        match Box::pin(self.other_regions.run(|| links.get_everywhere(key))).await {
            // Nearly all of these are typos and guesses, which no region ever had.
            Err(_) if !self.guard.might_be_generated(key) => Ok(None),
            found => found,
        }
    }

    fn land(&self, pilot: Pilot, key: &LinkKey, answer: StoreResult<Option<Entry>>) {
        let found = answer.and_then(|entry| entry.map(Found::try_from).transpose());
        let (cache, now) = (&self.cache, self.now());
        self.flights.land(pilot, found, |found| match found {
            Ok(Some(found)) => cache.insert(key, found, now),
            Ok(None) => cache.insert_missing(key, now),
            Err(_) => cache.extend(key, now),
        });
        self.context.metrics.cache_bytes.set(cache.bytes() as i64);
    }
}
