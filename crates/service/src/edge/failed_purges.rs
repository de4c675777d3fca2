//! The purges that an edge has failed. They are retried with a backoff, and newer ones go past them.

use std::{
    collections::{HashSet, VecDeque},
    time::Duration,
};

use hopwell_core::{PurgeId, ports::Purge};
use tokio::time::Instant;

use crate::random::jittered;

/// With so many the edge itself is failing, and new purges wait too.
const MAX_FAILED: usize = 1_000;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// They all stay in the durable queue, so nothing is lost with this.
pub(super) struct FailedPurges {
    /// In the order of their next attempts.
    purges: VecDeque<Purge>,
    pause: Duration,
    retry_at: Instant,
}

impl FailedPurges {
    pub fn new() -> Self {
        Self { purges: VecDeque::new(), pause: FIRST_PAUSE, retry_at: Instant::now() }
    }

    pub fn count(&self) -> usize {
        self.purges.len()
    }

    /// Chooses up to `limit` of the purges that are due: failed ones if it is time, or else new ones.
    pub fn next_batch(&mut self, mut due: Vec<Purge>, limit: usize) -> Vec<Purge> {
        let still_queued = ids(&due);
        self.purges.retain(|purge| still_queued.contains(&purge.id));
        if self.purges.is_empty() {
            self.pause = FIRST_PAUSE;
        } else if self.retry_at <= Instant::now() {
            self.pause = (self.pause * 2).min(MAX_PAUSE);
            return self.purges.drain(..limit.min(self.count())).collect();
        }
        let failed = ids(&self.purges);
        due.retain(|purge| !failed.contains(&purge.id));
        due.truncate(limit.min(MAX_FAILED.saturating_sub(self.count())));
        due
    }

    /// A retry that fails nothing leaves the next one due, so a backlog drains at full speed.
    pub fn add(&mut self, failed: Vec<Purge>) {
        if !failed.is_empty() && self.retry_at <= Instant::now() {
            self.retry_at = Instant::now() + jittered(self.pause);
        }
        self.purges.extend(failed);
    }
}

fn ids<'a>(purges: impl IntoIterator<Item = &'a Purge>) -> HashSet<PurgeId> {
    purges.into_iter().map(|purge| purge.id).collect()
}
