//! Follows every process's log.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::ports::{
    ChangeFeed, FEED_RETENTION, FeedReader, News, Notice, Revision, StoreResult,
};

use super::{
    LIFETIME_SECONDS, NOTICES_PER_PAGE,
    holes::{Holes, Stretch},
    overtakers::Overtakers,
};
use crate::{
    clock::Clock,
    db::Db,
    links::key_from,
    pace::{in_time, together},
    schema::{SEED, fact},
    store::Store,
};

const NOTICES_PER_READ: i64 = 2_000;
/// An age is the difference between two servers' clocks, and may be wrong by this much.
const AGE_ERROR: Duration = Duration::from_secs(60);

struct Reader {
    db: Arc<Db>,
    clock: Arc<Clock>,
    /// How many of each log's notices are behind it.
    places: HashMap<i64, i64>,
    /// `None` if it was asked to begin before what is kept.
    read_at: Option<i64>,
    era: u64,
    holes: Holes,
    overtakers: Overtakers,
}

struct Log {
    id: i64,
    length: i64,
    /// Of its last notice.
    age: Duration,
}

#[async_trait]
impl ChangeFeed for Store {
    async fn follow(&self, back: Duration) -> StoreResult<Box<dyn FeedReader>> {
        in_time(async {
            let read_at = Some(self.now().await?).filter(|_| back <= FEED_RETENTION);
            let logs = logs(&self.db).await?;
            let back = back.min(FEED_RETENTION);
            let starts = together(logs.iter().map(|log| start(&self.db, log, back)).collect());
            let places = starts.await?.into_iter().collect();
            let era = fact(&self.db, SEED).await?.unwrap_or_default().cast_unsigned();
            let (db, clock) = (self.db.clone(), self.clock.clone());
            let (holes, overtakers) = Default::default();
            let reader = Reader { db, clock, places, read_at, era, holes, overtakers };
            Ok(Box::new(reader) as Box<dyn FeedReader>)
        })
        .await
    }
}

#[async_trait]
impl FeedReader for Reader {
    async fn read(&mut self) -> StoreResult<News> {
        let spans_regions = self.db.spans_regions();
        let (now, logs, next, read) = in_time(async {
            let (now, logs) = (self.clock.now(&self.db).await?, logs(&self.db).await?);
            let next = self.next_stretches(&logs, now);
            let reads = self.holes.due().iter().chain(&next).map(|it| notices(&self.db, it));
            let read = together(reads.collect()).await?;
            Ok((now, logs, next, read))
        })
        .await?;
        let (found, missing): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        let (mut notices, missing) = (found.concat(), missing.concat());
        if spans_regions {
            let (waiting, arrived) = in_time(self.overtakers.with(&self.db, &notices, now)).await?;
            self.overtakers = waiting;
            notices.extend(arrived);
        }

        // Nothing below waits or fails, so a call that is dropped has moved no place.
        let was_away = self.read_at.is_none_or(|at| now - at > FEED_RETENTION.as_micros() as i64);
        let has_lost = match spans_regions {
            true => self.holes.renew(missing.into_iter(), now) | self.overtakers.shed_excess(),
            false => !missing.is_empty(),
        };
        let has_gap = was_away || has_lost;
        // Between regions, whatever was skipped might still be on its way.
        let skips = was_away || (has_lost && !spans_regions);
        let place = |log: &Log| (log.id, if skips { log.length } else { self.place_in(log) });
        self.places = logs.iter().map(place).collect();
        if skips {
            self.holes = Holes::default();
        } else {
            self.places.extend(next.iter().map(|stretch| (stretch.log, stretch.numbers.end)));
        }
        self.read_at = Some(now);
        let is_complete = logs.iter().all(|log| self.place_in(log) >= log.length);
        Ok(News { notices, is_complete, has_gap })
    }

    fn era(&self) -> u64 {
        self.era
    }
}

impl Reader {
    fn place_in(&self, log: &Log) -> i64 {
        // While a length is expiring, the servers may disagree on whether it is there.
        let is_long_read = log.age > FEED_RETENTION + AGE_ERROR;
        self.places.get(&log.id).copied().unwrap_or(if is_long_read { log.length } else { 0 })
    }

    /// Each log gets an equal share, so that one node's import holds up no other's edit.
    fn next_stretches(&self, logs: &[Log], now: i64) -> Vec<Stretch> {
        let ahead: Vec<_> = logs.iter().filter(|log| log.length > self.place_in(log)).collect();
        let share = (NOTICES_PER_READ / ahead.len().max(1) as i64).max(1);
        let stretch = |log: &Log| {
            let from = self.place_in(log);
            let end_of_page = (from / NOTICES_PER_PAGE + 1) * NOTICES_PER_PAGE;
            let numbers = from..log.length.min(from + share).min(end_of_page);
            Stretch { log: log.id, numbers, wanted_since: now }
        };
        ahead.into_iter().map(stretch).collect()
    }
}

async fn logs(db: &Db) -> StoreResult<Vec<Log>> {
    let cql = "SELECT log, length, TTL(length) FROM $.feed_logs WHERE shelf = 0";
    let rows = db.read_at_once::<(i64, i64, Option<i32>)>(cql, ()).await?;
    Ok(rows.into_iter().map(|(id, length, left)| Log { id, length, age: age(left) }).collect())
}

/// It also gives what is missing.
async fn notices(db: &Db, stretch: &Stretch) -> StoreResult<(Vec<Notice>, Vec<Stretch>)> {
    let cql = "SELECT number, domain, code, revision FROM $.feed
               WHERE log = ? AND page = ? AND number >= ? AND number < ?";
    let Stretch { log, numbers, .. } = stretch;
    let values = (log, numbers.start / NOTICES_PER_PAGE, numbers.start, numbers.end);
    let rows = db.read_at_once::<(i64, String, String, i64)>(cql, values).await?;
    let missing = stretch.without(rows.iter().map(|row| row.0));
    let notices = rows.into_iter().map(|(_, domain, code, revision)| Notice {
        key: key_from(&domain, &code),
        revision: Revision(revision as u32),
    });
    Ok((notices.collect(), missing))
}

/// A log, and its first notice within `back`, which is found by halving.
async fn start(db: &Db, log: &Log, back: Duration) -> StoreResult<(i64, i64)> {
    let cql = "SELECT TTL(revision) FROM $.feed WHERE log = ? AND page = ? AND number = ?";
    let is_wanted = |age| !back.is_zero() && age <= back + AGE_ERROR;
    let (mut low, mut high) = (if is_wanted(log.age) { 0 } else { log.length }, log.length);
    while low < high {
        let middle = low.midpoint(high);
        match db.read_at_once(cql, (log.id, middle / NOTICES_PER_PAGE, middle)).await?.pop() {
            Some((left,)) if is_wanted(age(left)) => high = middle,
            _ => low = middle + 1,
        }
    }
    Ok((log.id, low))
}

fn age(seconds_left: Option<i32>) -> Duration {
    Duration::from_secs((LIFETIME_SECONDS - seconds_left.unwrap_or(0)).max(0) as u64)
}
