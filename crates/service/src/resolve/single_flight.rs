//! Single flight: concurrent misses for one code share one read.
//!
//! One lock orders three operations: joining a read, caching its result, and invalidating. A read
//! that a write has invalidated is therefore never cached, and no later request joins it.

use std::collections::HashMap;

use hopwell_core::{
    Code, LinkKey,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::target::Found;

/// The reads in progress, by folded key, because a write to an alias affects all of its spellings.
#[derive(Default)]
pub(super) struct SingleFlight(Mutex<HashMap<LinkKey, HashMap<Code, Flight>>>);

#[derive(Clone)]
pub(super) struct Flight(watch::Receiver<Option<Outcome>>);

#[derive(Clone)]
pub(super) struct Outcome {
    pub found: StoreResult<Option<Found>>,
    /// A write happened during the read, so `found` may be out of date.
    pub is_invalidated: bool,
}

/// Given to the one caller that must perform the read and pass its result to `complete`.
pub(super) struct Loader {
    key: LinkKey,
    outcome: watch::Sender<Option<Outcome>>,
}

impl SingleFlight {
    /// `cached` is called under the lock, in case a read has completed since the caller's cache
    /// miss.
    pub fn join(
        &self,
        key: &LinkKey,
        cached: impl FnOnce() -> Option<Option<Found>>,
    ) -> (Flight, Option<Loader>) {
        let folded = key.folded();
        let mut flights = self.0.lock();
        if let Some(flight) = flights.get(&folded).and_then(|spellings| spellings.get(&key.code))
            && flight.has_loader()
        {
            return (flight.clone(), None);
        }
        if let Some(found) = cached() {
            let outcome = Outcome { found: Ok(found), is_invalidated: false };
            return (Flight(watch::channel(Some(outcome)).1), None);
        }
        let (outcome, receiver) = watch::channel(None);
        let flight = Flight(receiver);
        flights.entry(folded).or_default().insert(key.code.clone(), flight.clone());
        (flight, Some(Loader { key: key.clone(), outcome }))
    }

    /// Passes a result to the waiters, and to `cache` unless the read was invalidated.
    pub fn complete(
        &self,
        loader: Loader,
        found: StoreResult<Option<Found>>,
        cache: impl FnOnce(&StoreResult<Option<Found>>),
    ) {
        let (folded, code) = (loader.key.folded(), &loader.key.code);
        let own = loader.outcome.subscribe();
        let mut is_invalidated = true;
        let mut flights = self.0.lock();
        if let Some(spellings) = flights.get_mut(&folded)
            && spellings.get(code).is_some_and(|flight| flight.0.same_channel(&own))
        {
            is_invalidated = false;
            cache(&found);
            spellings.remove(code);
            if spellings.is_empty() {
                flights.remove(&folded);
            }
        }
        drop(flights);
        loader.outcome.send_replace(Some(Outcome { found, is_invalidated }));
    }

    pub fn invalidate(&self, key: &LinkKey, update_cache: impl FnOnce()) {
        let folded = key.folded();
        let mut flights = self.0.lock();
        flights.remove(&folded);
        update_cache();
    }

    pub fn invalidate_all(&self, update_cache: impl FnOnce()) {
        let mut flights = self.0.lock();
        flights.clear();
        update_cache();
    }
}

impl Flight {
    pub async fn outcome(mut self) -> Outcome {
        let completed =
            self.0.wait_for(Option::is_some).await.ok().and_then(|completed| completed.clone());
        completed.unwrap_or_else(|| Outcome {
            found: Err(StoreError::unavailable("the read was abandoned")),
            is_invalidated: false,
        })
    }

    fn has_loader(&self) -> bool {
        self.0.has_changed().is_ok()
    }
}
