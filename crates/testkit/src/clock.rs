use std::time::Duration;

use hopwell_core::time::Clock;
use jiff::Timestamp;
use parking_lot::Mutex;

/// A clock that stands at 2030-01-01T00:00:00Z until it is moved.
pub struct TestClock(Mutex<Timestamp>);

impl TestClock {
    pub fn advance(&self, duration: Duration) {
        *self.0.lock() += duration;
    }
}

impl Default for TestClock {
    fn default() -> Self {
        Self(Mutex::new(crate::samples::time(0)))
    }
}

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.0.lock()
    }
}
