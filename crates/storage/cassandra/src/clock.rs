//! The current time, as read from Cassandra. Its servers must keep their clocks in step anyway,
//! whereas Hopwell's nodes need not.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use hopwell_core::ports::StoreResult;
use parking_lot::Mutex;

use crate::db::{Db, damaged};

/// Times and write timestamps are in microseconds since 1970.
pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
const REFRESH_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Clock {
    reading: Mutex<Option<(Instant, i64)>>,
    /// A simulated clock skew, which is zero except in tests.
    pub skew: AtomicI64,
}

impl Clock {
    pub async fn now(&self, db: &Db) -> StoreResult<i64> {
        let fresh = self.reading.lock().filter(|(read_at, _)| read_at.elapsed() < REFRESH_INTERVAL);
        let (read_at, time) = match fresh {
            Some(reading) => reading,
            None => self.ask(db).await?,
        };
        Ok(time + read_at.elapsed().as_micros() as i64 + self.skew.load(Relaxed))
    }

    async fn ask(&self, db: &Db) -> StoreResult<(Instant, i64)> {
        let ask = "SELECT toUnixTimestamp(now()) FROM system.local WHERE key = 'local'";
        let answer = db.read_unqueued::<(i64,)>(ask, ()).await?.pop();
        let (milliseconds,) = answer.ok_or_else(|| damaged("the time"))?;
        Ok(*self.reading.lock().insert((Instant::now(), milliseconds * 1_000)))
    }
}
