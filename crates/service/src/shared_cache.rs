//! Calls the shared cache with a timeout and a circuit breaker. Every caller has a fallback.

use std::{sync::Arc, time::Duration};

use hopwell_core::ports::{SharedCache, StoreError, StoreResult};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

use crate::breaker::Breaker;

const DEADLINE: Duration = Duration::from_millis(200);
const CALLS_AT_ONCE: usize = 2_048;
const WARN_EVERY: Duration = Duration::from_secs(60);

pub(crate) struct SharedCacheClient {
    cache: Arc<dyn SharedCache>,
    calls: Semaphore,
    breaker: Mutex<Breaker>,
    errors: Counter,
    warned_at: Mutex<Option<Instant>>,
}

impl SharedCacheClient {
    pub fn new(cache: Arc<dyn SharedCache>, errors: Counter) -> Arc<Self> {
        let effect = "misses go to the link store, and each node keeps its own rate limits";
        let breaker = Mutex::new(Breaker::new("the shared cache", effect));
        let calls = Semaphore::new(CALLS_AT_ONCE);
        Arc::new(Self { cache, calls, breaker, errors, warned_at: Mutex::default() })
    }

    /// Returns `None` if the call fails or times out, or if the breaker is open.
    pub async fn attempt<'a, T, F: Future<Output = StoreResult<T>>>(
        &'a self,
        call: impl FnOnce(&'a dyn SharedCache) -> F,
    ) -> Option<T> {
        let permit = self.calls.try_acquire().ok().filter(|_| self.breaker.lock().allows_call());
        let Some(_permit) = permit else {
            self.errors.inc();
            return None;
        };
        let outcome = timeout(DEADLINE, call(&*self.cache))
            .await
            .unwrap_or_else(|_| Err(StoreError::unavailable("it did not answer in time")));
        self.breaker.lock().record(outcome.as_ref().err());
        outcome.inspect_err(|error| self.record_failure(error)).ok()
    }

    /// Logs failures itself, because the breaker stays closed if only some keys fail.
    fn record_failure(&self, error: &StoreError) {
        self.errors.inc();
        let mut warned_at = self.warned_at.lock();
        if warned_at.is_none_or(|at| at.elapsed() >= WARN_EVERY) {
            *warned_at = Some(Instant::now());
            tracing::warn!(%error, "a call to the shared cache has failed");
        }
    }
}
