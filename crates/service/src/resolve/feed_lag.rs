//! How recent this node's knowledge of the other nodes' changes is.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::time::{Instant, sleep};

use crate::cluster::NEWS_TAKES;

const LOOK_EVERY: Duration = Duration::from_millis(2);
/// A node that is cut off as well serves its cache after this.
const MAX_CATCH_UP: Duration = Duration::from_secs(1);

pub(super) struct FeedLag {
    /// `None` on a node that is alone, and so knows everything.
    known_at: Option<RwLock<Instant>>,
    /// The last millisecond in which it counts as having run without a break. It is by the time of day,
    /// since the other clock stands still while a machine is suspended.
    awake_until: AtomicI64,
}

impl FeedLag {
    pub fn new(has_others: bool, now: Timestamp) -> Self {
        Self {
            known_at: has_others.then(|| RwLock::new(Instant::now())),
            awake_until: if has_others { awake_until(now) } else { i64::MAX }.into(),
        }
    }

    pub fn knows_all_before(&self, instant: Instant) {
        if let Some(known) = &self.known_at {
            *known.write() = instant;
        }
    }

    pub fn lag(&self) -> Duration {
        self.known_at.as_ref().map_or(Duration::ZERO, |known| known.read().elapsed())
    }

    pub fn is_current(&self) -> bool {
        self.lag() < NEWS_TAKES
    }

    /// Whether the process was frozen, and has yet to hear what happened meanwhile.
    pub fn has_overslept(&self, now: Timestamp) -> bool {
        now.as_millisecond() > self.awake_until.load(Relaxed)
    }

    /// Must be called several times a second.
    pub async fn note_awake(&self, now: impl Fn() -> Timestamp) {
        let (woke_at, mut checked_at) = (Instant::now(), now());
        if self.has_overslept(checked_at) {
            while self.lag() > woke_at.elapsed() && woke_at.elapsed() < MAX_CATCH_UP {
                sleep(LOOK_EVERY).await;
            }
            checked_at = now();
        }
        self.awake_until.store(awake_until(checked_at), Relaxed);
    }

    pub async fn until_awake(&self, now: Timestamp) {
        if self.has_overslept(now) {
            let deadline = Instant::now() + 2 * MAX_CATCH_UP;
            while self.has_overslept(now) && Instant::now() < deadline {
                sleep(LOOK_EVERY).await;
            }
        }
    }
}

fn awake_until(now: Timestamp) -> i64 {
    now.as_millisecond() + NEWS_TAKES.as_millis() as i64
}
