//! Tells a connection that waits for the server from one whose client is idle or has stopped reading.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

pub(super) struct Activity {
    last: Mutex<Instant>,
    /// The streams for which the server is at work.
    busy: AtomicUsize,
}

/// The connection is not idle until this is dropped.
pub(super) struct Busy(Arc<Activity>);

/// Counts as activity when it is dropped.
pub(super) struct Progress(Arc<Activity>);

impl Activity {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { last: Mutex::new(Instant::now()), busy: 0.into() })
    }

    pub fn note(&self) {
        *self.last.lock() = Instant::now();
    }

    pub fn busy(self: &Arc<Self>) -> Busy {
        self.busy.fetch_add(1, Relaxed);
        Busy(self.clone())
    }

    pub fn progress(self: &Arc<Self>) -> Progress {
        Progress(self.clone())
    }

    pub async fn until_idle(&self, time_limit: Duration) {
        let left = || match self.busy.load(Relaxed) {
            0 => time_limit.checked_sub(self.last.lock().elapsed()),
            _ => Some(time_limit),
        };
        while let Some(left) = left() {
            sleep(left).await;
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.note();
        self.0.busy.fetch_sub(1, Relaxed);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.note();
    }
}
