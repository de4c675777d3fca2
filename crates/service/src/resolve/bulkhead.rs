//! Limits the redirects' reads, so that a slow link store and the redirect path cannot overload
//! each other.

use std::time::Duration;

use hopwell_core::{
    Rate,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};

use crate::{
    breaker::Breaker,
    metrics::{Metrics, Shed},
    random::jittered,
    token_bucket::TokenBucket,
};

const MAX_RUNNING: usize = 64;
const MAX_RUNNING_OR_WAITING: usize = 10_000;
const RETRY_BUDGET: Rate = Rate::new(10, 1);
const BACKOFF: Duration = Duration::from_millis(20);

pub(super) struct Bulkhead {
    deadline: Duration,
    admitted: Semaphore,
    running: Semaphore,
    retries: TokenBucket,
    breaker: Mutex<Breaker>,
    shed: Shed,
    errors: Counter,
}

impl Bulkhead {
    pub fn new(deadline: Duration, metrics: &Metrics, breaker: Breaker) -> Self {
        Self {
            deadline,
            admitted: Semaphore::new(MAX_RUNNING_OR_WAITING),
            running: Semaphore::new(MAX_RUNNING),
            retries: TokenBucket::new(RETRY_BUDGET),
            breaker: Mutex::new(breaker),
            shed: metrics.shed.clone(),
            errors: metrics.store_errors.clone(),
        }
    }

    pub fn counting_errors_in(self, errors: &Counter) -> Self {
        Self { errors: errors.clone(), ..self }
    }

    /// Runs a read with at most one retry, within one deadline that includes the time in the queue.
    pub async fn run<T, F>(&self, read: impl Fn() -> F) -> StoreResult<T>
    where
        F: Future<Output = StoreResult<T>>,
    {
        let Ok(_admitted) = self.admitted.try_acquire() else {
            self.shed.bulkhead_full.inc();
            return Err(StoreError::unavailable("too many reads are waiting"));
        };
        if !self.breaker.lock().allows_call() {
            self.shed.breaker_open.inc();
            return Err(StoreError::unavailable("recent reads have failed"));
        }
        let result = timeout(self.deadline, self.attempt(read))
            .await
            .unwrap_or_else(|_| Err(StoreError::unavailable("the read timed out")));
        if result.is_err() {
            self.errors.inc();
        }
        self.breaker.lock().record(result.as_ref().err());
        result
    }

    async fn attempt<T, F>(&self, read: impl Fn() -> F) -> StoreResult<T>
    where
        F: Future<Output = StoreResult<T>>,
    {
        let _permit = self.running.acquire().await;
        let first = read().await;
        if !first.as_ref().is_err_and(StoreError::is_transient) {
            return first;
        }
        if self.retries.take(1).is_err() {
            self.shed.retry_budget.inc();
            return first;
        }
        sleep(jittered(BACKOFF)).await;
        read().await
    }
}

#[cfg(test)]
mod tests;
