//! A semaphore that callers share fairly.
//!
//! A request first waits for capacity in its caller's share, and only then queues for the total. A
//! caller who sends a thousand requests therefore gets no more of the total than one who sends a
//! few.

use std::{
    collections::HashMap,
    hash::Hash,
    pin::pin,
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::coop::unconstrained,
    time::timeout,
};

pub const MAX_WAIT: Duration = Duration::from_secs(30);

/// `total` and `per_caller` are in the unit of the costs, such as bytes.
#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub total: u32,
    pub per_caller: u32,
    /// How many requests can wait. A caller gets no more places than remain free for others, which
    /// is at most half of them.
    pub queue: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overload {
    /// The caller already has their share of the queue.
    TooManyOfCaller,
    /// The queue is full, or the request has waited for [`MAX_WAIT`].
    ServerBusy,
}

pub struct Budget<K> {
    capacity: Capacity,
    free: Arc<Semaphore>,
    waiting: AtomicUsize,
    /// A share exists while a request of its caller runs or waits.
    shares: Mutex<HashMap<K, Weak<Share>>>,
    refused: Counter,
}

struct Share {
    free: Arc<Semaphore>,
    waiting: AtomicUsize,
}

/// Dropping the permit returns its cost to the budget.
pub struct Permit {
    _of_total: OwnedSemaphorePermit,
    _of_share: OwnedSemaphorePermit,
    _share: Arc<Share>,
}

impl<K: Hash + Eq> Budget<K> {
    pub fn new(capacity: Capacity, refused: Counter) -> Self {
        let free = Arc::new(Semaphore::new(capacity.total as usize));
        Self { capacity, free, waiting: 0.into(), shares: Mutex::default(), refused }
    }

    /// Waits until `cost` is available. A cost above the caller's share takes the whole share.
    pub async fn acquire(&self, caller: K, cost: usize) -> Result<Permit, Overload> {
        let outcome = self.wait_in_queue(self.share_of(caller), cost).await;
        outcome.inspect_err(|_| _ = self.refused.inc())
    }

    /// Acquires capacity for a later step of work that was admitted and can no longer be refused.
    /// It waits without a limit, so the caller must bound the number of such requests.
    pub async fn acquire_next(&self, caller: K, cost: usize) -> Result<Permit, Overload> {
        self.take(self.share_of(caller), cost).await
    }

    async fn wait_in_queue(&self, share: Arc<Share>, cost: usize) -> Result<Permit, Overload> {
        let mut permit = pin!(self.take(share.clone(), cost));
        if let Some(permit) = unconstrained(&mut permit).now_or_never() {
            return permit;
        }
        let (_own_waiter, own) = Waiter::take(&share.waiting);
        let (_waiter, all) = Waiter::take(&self.waiting);
        match own {
            _ if own + all < self.capacity.queue => {
                timeout(MAX_WAIT, permit).await.unwrap_or(Err(Overload::ServerBusy))
            }
            0 => Err(Overload::ServerBusy),
            _ => Err(Overload::TooManyOfCaller),
        }
    }

    async fn take(&self, share: Arc<Share>, cost: usize) -> Result<Permit, Overload> {
        let cost = cost.min(self.capacity.per_caller as usize) as u32;
        let take = async |free: &Arc<Semaphore>| {
            free.clone().acquire_many_owned(cost).await.map_err(|_| Overload::ServerBusy)
        };
        let _of_share = take(&share.free).await?;
        Ok(Permit { _of_total: take(&self.free).await?, _of_share, _share: share })
    }

    fn share_of(&self, caller: K) -> Arc<Share> {
        let mut shares = self.shares.lock();
        if let Some(share) = shares.get(&caller).and_then(Weak::upgrade) {
            return share;
        }
        shares.retain(|_, share| share.strong_count() > 0);
        let free = Arc::new(Semaphore::new(self.capacity.per_caller as usize));
        let share = Arc::new(Share { free, waiting: 0.into() });
        shares.insert(caller, Arc::downgrade(&share));
        share
    }
}

/// Counts a waiting request until it is dropped.
struct Waiter<'a>(&'a AtomicUsize);

impl<'a> Waiter<'a> {
    /// Also returns how many requests were already waiting.
    fn take(waiting: &'a AtomicUsize) -> (Self, usize) {
        (Self(waiting), waiting.fetch_add(1, Relaxed))
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests;
