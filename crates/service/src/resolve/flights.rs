//! Single flight: concurrent misses for one code share one read.
//!
//! One lock orders three things: joining a read, caching its result, and invalidating. So a read
//! that a write has overtaken is never cached, and nobody who comes after the write joins it.

use std::collections::HashMap;

use hopwell_core::{
    Code, LinkKey,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::target::Found;

/// The reads under way, by folded key, since a write to an alias concerns all its spellings.
#[derive(Default)]
pub(super) struct Flights(Mutex<HashMap<LinkKey, HashMap<Code, Flight>>>);

#[derive(Clone)]
pub(super) struct Flight(watch::Receiver<Option<Outcome>>);

#[derive(Clone)]
pub(super) struct Outcome {
    pub found: StoreResult<Option<Found>>,
    /// A write landed during the read, so `found` may be out of date.
    pub overtaken: bool,
}

/// The duty to make a flight's read and land it.
pub(super) struct Pilot {
    key: LinkKey,
    outcome: watch::Sender<Option<Outcome>>,
}

impl Flights {
    /// `cached` is asked under the lock, in case a read has landed since the caller's miss.
    pub fn join(
        &self,
        key: &LinkKey,
        cached: impl FnOnce() -> Option<Option<Found>>,
    ) -> (Flight, Option<Pilot>) {
        let folded = key.folded();
        let mut flights = self.0.lock();
        if let Some(flight) = flights.get(&folded).and_then(|spellings| spellings.get(&key.code))
            && flight.has_pilot()
        {
            return (flight.clone(), None);
        }
        if let Some(found) = cached() {
            let outcome = Outcome { found: Ok(found), overtaken: false };
            return (Flight(watch::channel(Some(outcome)).1), None);
        }
        let (outcome, receiver) = watch::channel(None);
        let flight = Flight(receiver);
        flights.entry(folded).or_default().insert(key.code.clone(), flight.clone());
        (flight, Some(Pilot { key: key.clone(), outcome }))
    }

    /// Hands a result to the waiters, and to `cache` unless the read was overtaken.
    pub fn land(
        &self,
        pilot: Pilot,
        found: StoreResult<Option<Found>>,
        cache: impl FnOnce(&StoreResult<Option<Found>>),
    ) {
        let (folded, code) = (pilot.key.folded(), &pilot.key.code);
        let own = pilot.outcome.subscribe();
        let mut overtaken = true;
        let mut flights = self.0.lock();
        if let Some(spellings) = flights.get_mut(&folded)
            && spellings.get(code).is_some_and(|flight| flight.0.same_channel(&own))
        {
            overtaken = false;
            cache(&found);
            spellings.remove(code);
            if spellings.is_empty() {
                flights.remove(&folded);
            }
        }
        drop(flights);
        pilot.outcome.send_replace(Some(Outcome { found, overtaken }));
    }

    pub fn overtake(&self, key: &LinkKey, invalidate: impl FnOnce()) {
        let folded = key.folded();
        let mut flights = self.0.lock();
        flights.remove(&folded);
        invalidate();
    }

    pub fn overtake_all(&self, invalidate: impl FnOnce()) {
        let mut flights = self.0.lock();
        flights.clear();
        invalidate();
    }
}

impl Flight {
    pub async fn outcome(mut self) -> Outcome {
        let landed = self.0.wait_for(Option::is_some).await.ok().and_then(|landed| landed.clone());
        landed.unwrap_or_else(|| Outcome {
            found: Err(StoreError::unavailable("the read was abandoned")),
            overtaken: false,
        })
    }

    fn has_pilot(&self) -> bool {
        self.0.has_changed().is_ok()
    }
}
