//! Readings of the clock, and how long the deployment has run since each.

use std::{collections::VecDeque, time::Duration};

use hopwell_core::time;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Long enough for an operator to notice a wrong clock, even over a weekend.
pub(crate) const ERASURE_DELAY: Duration = Duration::from_secs(3 * 86_400);
/// Clocks that differ by less than this count as the same.
pub(super) const TOLERANCE: Duration = Duration::from_secs(3_600);
/// A clock that is further ahead has jumped, or the server was stopped for that long.
const MAX_GAP: Duration = Duration::from_secs(86_400);
const MARK_EVERY: Duration = Duration::from_secs(3_600);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The deployment's total uptime, across restarts.
    running: Duration,
    last_reading: Option<Timestamp>,
    /// Readings that wait to be confirmed, oldest first, each with `running` as it was then.
    marks: VecDeque<(Duration, Timestamp)>,
    confirmed: Option<Timestamp>,
    /// `running` as it was at the last jump.
    jumped_at: Option<Duration>,
}

impl Ledger {
    pub fn confirmed(&self) -> Option<Timestamp> {
        self.confirmed
    }

    pub fn is_steady(&self) -> bool {
        self.jumped_at.is_none_or(|at| self.running >= at + ERASURE_DELAY)
    }

    /// Records a node's clock reading, and that node's uptime since its last one. If the clock has
    /// jumped, returns the previous reading.
    pub fn observe(&mut self, now: Timestamp, ran: Duration) -> Option<Timestamp> {
        let earlier = self.last_reading.replace(now).unwrap_or(time::before(now, ran));
        let passed = Duration::try_from(now.duration_since(earlier)).unwrap_or_default();
        // Taking the minimum makes several nodes together count each minute only once.
        self.running += ran.min(passed);

        let latest = time::after(now, TOLERANCE);
        let has_jumped = earlier > latest || passed > ran + MAX_GAP;
        if has_jumped {
            self.jumped_at = Some(self.running);
        }
        self.marks.retain(|&(_, mark)| mark <= latest);
        self.confirmed = self.confirmed.filter(|&confirmed| confirmed <= now);
        let running = self.running;
        while let Some((_, mark)) =
            self.marks.pop_front_if(|(at, _)| running >= *at + ERASURE_DELAY)
        {
            self.confirmed = Some(mark);
        }
        if has_jumped || self.marks.back().is_none_or(|&(at, _)| running >= at + MARK_EVERY) {
            // After a jump the new mark replaces a recent one, so that disagreeing clocks cannot
            // pile up marks.
            self.marks.pop_back_if(|(at, _)| running < *at + MARK_EVERY);
            self.marks.push_back((running, now));
        }
        has_jumped.then_some(earlier)
    }
}

#[cfg(test)]
mod tests;
