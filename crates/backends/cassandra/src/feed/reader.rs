//! Follows every process's log.

use std::{collections::HashMap, ops::Range, sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::ports::{
    ChangeFeed, FEED_RETENTION, FeedReader, News, Notice, Revision, StoreResult,
};

use super::{LIFETIME_SECONDS, NOTICES_PER_PAGE, overtakers::Overtakers};
use crate::{
    clock::{Clock, MINUTE},
    db::Db,
    links::key_from,
    pace::{in_time, together},
    schema::{SEED, fact},
    store::Store,
};

const NOTICES_PER_READ: i64 = 2_000;
/// An age is the difference between two servers' clocks, and may be wrong by this much.
const AGE_ERROR: Duration = Duration::from_secs(60);
/// From another datacenter, a log's length can come before its notices.
const LONGEST_HOLE: i64 = MINUTE;

struct Reader {
    db: Arc<Db>,
    clock: Arc<Clock>,
    /// How many of each log's notices are behind it.
    places: HashMap<i64, i64>,
    /// `None` if it was asked to begin before what is kept.
    read_at: Option<i64>,
    era: u64,
    hole_since: Option<i64>,
    overtakers: Overtakers,
}

struct Stretch {
    log: i64,
    notices: Vec<Notice>,
    whole_until: i64,
    has_hole: bool,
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
            let (hole_since, overtakers) = Default::default();
            let reader = Reader { db, clock, places, read_at, era, hole_since, overtakers };
            Ok(Box::new(reader) as Box<dyn FeedReader>)
        })
        .await
    }
}

#[async_trait]
impl FeedReader for Reader {
    async fn read(&mut self) -> StoreResult<News> {
        let spans_regions = self.db.spans_regions();
        let (now, logs, stretches) = in_time(async {
            let (now, logs) = (self.clock.now(&self.db).await?, logs(&self.db).await?);
            let wanted = self.next_stretches(&logs).into_iter();
            let reads = wanted.map(|(log, numbers)| stretch(&self.db, log, numbers));
            Ok((now, logs, together(reads.collect()).await?))
        })
        .await?;
        let mut notices: Vec<_> = stretches.iter().flat_map(|it| it.notices.clone()).collect();
        if spans_regions {
            let (waiting, arrived) = in_time(self.overtakers.with(&self.db, &notices, now)).await?;
            self.overtakers = waiting;
            notices.extend(arrived);
        }

        // Nothing below waits or fails, so a call that is dropped has moved no place.
        let was_away = self.read_at.is_none_or(|at| now - at > FEED_RETENTION.as_micros() as i64);
        let has_hole = stretches.iter().any(|stretch| stretch.has_hole);
        self.hole_since = has_hole.then(|| self.hole_since.unwrap_or(now));
        let is_lost = |since| !spans_regions || now - since > LONGEST_HOLE;
        let has_gap =
            was_away || self.hole_since.is_some_and(is_lost) || self.overtakers.are_too_many();
        let place = |log: &Log| (log.id, if has_gap { log.length } else { self.place_in(log) });
        self.places = logs.iter().map(place).collect();
        if has_gap {
            (self.hole_since, self.overtakers) = Default::default();
        } else {
            self.places.extend(stretches.iter().map(|stretch| (stretch.log, stretch.whole_until)));
        }
        self.read_at = Some(now);
        let waits = |log: &Log| stretches.iter().any(|it| it.log == log.id && it.has_hole);
        let is_complete = logs.iter().all(|log| self.place_in(log) >= log.length || waits(log));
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
    fn next_stretches(&self, logs: &[Log]) -> Vec<(i64, Range<i64>)> {
        let ahead: Vec<_> = logs.iter().filter(|log| log.length > self.place_in(log)).collect();
        let share = (NOTICES_PER_READ / ahead.len().max(1) as i64).max(1);
        let stretch = |log: &Log| {
            let from = self.place_in(log);
            let end_of_page = (from / NOTICES_PER_PAGE + 1) * NOTICES_PER_PAGE;
            (log.id, from..log.length.min(from + share).min(end_of_page))
        };
        ahead.into_iter().map(stretch).collect()
    }
}

async fn logs(db: &Db) -> StoreResult<Vec<Log>> {
    let cql = "SELECT log, length, TTL(length) FROM $.feed_logs WHERE shelf = 0";
    let rows = db.read_at_once::<(i64, i64, Option<i32>)>(cql, ()).await?;
    Ok(rows.into_iter().map(|(id, length, left)| Log { id, length, age: age(left) }).collect())
}

async fn stretch(db: &Db, log: i64, numbers: Range<i64>) -> StoreResult<Stretch> {
    let cql = "SELECT number, domain, code, revision FROM $.feed
               WHERE log = ? AND page = ? AND number >= ? AND number < ?";
    let values = (log, numbers.start / NOTICES_PER_PAGE, numbers.start, numbers.end);
    let rows = db.read_at_once::<(i64, String, String, i64)>(cql, values).await?;
    let whole = rows.iter().zip(numbers.clone()).take_while(|(row, number)| row.0 == *number);
    let whole_until = numbers.start + whole.count() as i64;
    let notices = rows.into_iter().map(|(_, domain, code, revision)| Notice {
        key: key_from(&domain, &code),
        revision: Revision(revision as u32),
    });
    Ok(Stretch {
        log,
        notices: notices.collect(),
        whole_until,
        has_hole: whole_until < numbers.end,
    })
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
