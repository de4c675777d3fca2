//! Tracks how far this node lags behind the change feed.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::time::{Instant, sleep};

use crate::cluster::PROPAGATION_DELAY;

const POLL_EVERY: Duration = Duration::from_millis(2);
/// After a suspension, a node serves its cache again after this long even if it cannot read the
/// feed.
const MAX_CATCH_UP: Duration = Duration::from_secs(1);

pub(super) struct FeedLag {
    /// `None` on a single node, which never lags.
    caught_up_at: Option<RwLock<Instant>>,
    /// If the time passes this Unix millisecond, the process was suspended. This uses the wall
    /// clock, because the monotonic clock stops while a machine is suspended.
    awake_until: AtomicI64,
}

impl FeedLag {
    pub fn new(has_other_nodes: bool, now: Timestamp) -> Self {
        Self {
            caught_up_at: has_other_nodes.then(|| RwLock::new(Instant::now())),
            awake_until: if has_other_nodes { awake_until(now) } else { i64::MAX }.into(),
        }
    }

    pub fn record_caught_up(&self, instant: Instant) {
        if let Some(known) = &self.caught_up_at {
            *known.write() = instant;
        }
    }

    pub fn lag(&self) -> Duration {
        self.caught_up_at.as_ref().map_or(Duration::ZERO, |known| known.read().elapsed())
    }

    pub fn is_current(&self) -> bool {
        self.lag() < PROPAGATION_DELAY
    }

    /// Whether the process was suspended, and has not yet caught up with the change feed.
    pub fn was_suspended(&self, now: Timestamp) -> bool {
        now.as_millisecond() > self.awake_until.load(Relaxed)
    }

    /// Must be called several times a second.
    pub async fn heartbeat(&self, now: impl Fn() -> Timestamp) {
        let (woke_at, mut checked_at) = (Instant::now(), now());
        if self.was_suspended(checked_at) {
            while self.lag() > woke_at.elapsed() && woke_at.elapsed() < MAX_CATCH_UP {
                sleep(POLL_EVERY).await;
            }
            checked_at = now();
        }
        self.awake_until.store(awake_until(checked_at), Relaxed);
    }

    pub async fn wait_until_caught_up(&self, now: Timestamp) {
        if self.was_suspended(now) {
            let deadline = Instant::now() + 2 * MAX_CATCH_UP;
            while self.was_suspended(now) && Instant::now() < deadline {
                sleep(POLL_EVERY).await;
            }
        }
    }
}

fn awake_until(now: Timestamp) -> i64 {
    now.as_millisecond() + PROPAGATION_DELAY.as_millis() as i64
}
