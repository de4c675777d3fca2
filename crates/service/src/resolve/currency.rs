//! How recent this node's knowledge of the other nodes' changes is.

use std::time::Duration;

use parking_lot::RwLock;
use tokio::time::Instant;

use crate::team::NEWS_TAKES;

/// `None` on a node that is alone, and so knows everything.
pub(super) struct Currency(Option<RwLock<Instant>>);

impl Currency {
    pub fn new(has_others: bool) -> Self {
        Self(has_others.then(|| RwLock::new(Instant::now())))
    }

    pub fn knows_all_before(&self, instant: Instant) {
        if let Some(known) = &self.0 {
            *known.write() = instant;
        }
    }

    pub fn lag(&self) -> Duration {
        self.0.as_ref().map_or(Duration::ZERO, |known| known.read().elapsed())
    }

    pub fn is_current(&self) -> bool {
        self.lag() < NEWS_TAKES
    }
}
