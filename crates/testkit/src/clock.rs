use std::time::Duration;

use hopwell_core::time::Clock;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

/// A clock that stands at 2030-01-01T00:00:00Z until it is moved.
pub struct TestClock {
    now: Mutex<Timestamp>,
    uptime: Mutex<Duration>,
}

impl TestClock {
    /// Advances both the wall clock and the monotonic clock.
    pub fn advance(&self, duration: Duration) {
        let (mut now, mut uptime) = (self.now.lock(), self.uptime.lock());
        *now += duration;
        *uptime += duration;
    }

    /// Moves only the wall clock, forwards or back.
    pub fn jump_days(&self, days: i64) {
        *self.now.lock() += SignedDuration::from_hours(24 * days);
    }
}

impl Default for TestClock {
    fn default() -> Self {
        Self { now: crate::samples::time(0).into(), uptime: Mutex::default() }
    }
}

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.now.lock()
    }

    fn uptime(&self) -> Duration {
        *self.uptime.lock()
    }
}
