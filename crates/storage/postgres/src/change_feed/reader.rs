//! A reader of the change feed. Its position advances only once a call has its whole result, so a
//! call that fails or is dropped misses nothing.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, SystemTime},
};

use crate::pool::{Columns, Connection, Params, Row, all};
use async_trait::async_trait;
use hopwell_core::ports::{FeedReader, News, Notice, Revision, StoreResult};

use super::Moment;
use crate::database::{Database, MAX_WORK};

const MAX_AT_ONCE: usize = 2_000;

/// Longer than any write can take from its start to its acknowledgement.
const SLACK: Duration = MAX_WORK.saturating_mul(2);

/// Finds the last transaction with a notice older than `$1`. With [`SLACK`] subtracted from that
/// time, no transaction up to this one was acknowledged within the wanted period.
const LAST_BEFORE: &str = "
    SELECT greatest((SELECT xid FROM notices WHERE at < $1 ORDER BY at DESC LIMIT 1),
                    (SELECT trimmed_xid FROM feed WHERE trimmed_at < $1), 0)";

/// Reads the notices of the transactions that were running at the last pass, and then of newer
/// ones.
const NOTICES: &str = "
    SELECT domain, code, revision, xid, number FROM (
        (SELECT notice.* FROM unnest($3::bigint[]) AS late(x), LATERAL (
            SELECT * FROM notices WHERE xid = x AND number > CASE WHEN x = $1 THEN $2::bigint ELSE 0 END
            ORDER BY number LIMIT $7
        ) AS notice WHERE x >= $1::bigint)
        UNION ALL
        (SELECT * FROM notices
         WHERE (xid, number) > (greatest($1, $4::bigint), CASE WHEN $1 >= $4 THEN $2 ELSE 0 END)
           AND xid < $5 AND xid <> ALL($6::bigint[])
         ORDER BY xid, number LIMIT $7)
    ) AS unread ORDER BY xid, number LIMIT $7";

pub(super) struct Reader {
    database: Arc<Database>,
    /// Every change that was committed by this moment has been delivered.
    delivered: Moment,
    /// A pass that did not fit into one call.
    unfinished: Option<Pass>,
}

#[derive(Clone)]
struct Pass {
    up_to: Moment,
    /// The transaction and the number of the last notice that was delivered.
    after: (i64, i64),
}

impl Reader {
    pub async fn start(database: Arc<Database>, back: Duration) -> StoreResult<Self> {
        let connection = database.polls.get().await?;
        let mut delivered = Moment::now(&connection, &database.replicas).await?;
        if !back.is_zero() {
            delivered.at = before(delivered.at, back);
            let last = connection.query_one(LAST_BEFORE, &[&before(delivered.at, SLACK)]).await?;
            delivered.snapshot = delivered.snapshot.cut_at(last.at::<i64>(0)? + 1);
        }
        Ok(Self { database, delivered, unfinished: None })
    }

    /// Returns `None` if some unread notices have already been trimmed.
    async fn fetch(&self, connection: &Connection, pass: &Pass) -> StoreResult<Option<Vec<Row>>> {
        let (from, to) = (&self.delivered.snapshot, &pass.up_to.snapshot);
        if from == to {
            return Ok(Some(Vec::new()));
        }
        let (late, (xid, number), most) = (from.ended_by(to), pass.after, MAX_AT_ONCE as i64);
        let params: Params = &[&xid, &number, &late, &from.end, &to.end, &to.running, &most];
        // The trim mark is read second, so that any trimming before the notices were read is
        // noticed.
        let trimmed = ("SELECT trimmed_xid, trimmed_at FROM feed", &[][..]);
        let (notices, trimmed) = connection.query_pipelined((NOTICES, params), trimmed).await?;
        let Some(trimmed) = trimmed.first() else { return Ok(None) };
        // A transaction that stayed open for hours is not Hopwell's, so it has no notices that
        // could have been trimmed.
        let may_be_late = trimmed.at::<SystemTime>(1)? >= before(self.delivered.at, SLACK);
        let first_unread = late.first().filter(|_| may_be_late).unwrap_or(&from.end);
        Ok((trimmed.at::<i64>(0)? < *first_unread).then_some(notices))
    }

    fn skip_to(&mut self, now: Moment) -> News {
        (self.delivered, self.unfinished) = (now, None);
        News { notices: Vec::new(), is_complete: true, has_gap: true }
    }
}

#[async_trait]
impl FeedReader for Reader {
    async fn read(&mut self) -> StoreResult<News> {
        // All queries use one connection, so that all answers come from one server.
        let connection = self.database.polls.get().await?;
        let now = Moment::now(&connection, &self.database.replicas).await?;
        self.database.has_moved.store(now.has_moved, Relaxed);
        self.database.must_not_have_moved()?;
        if !now.follows(self.unfinished.as_ref().map_or(&self.delivered, |pass| &pass.up_to)) {
            return Ok(self.skip_to(now));
        }
        let new_pass = || Pass { up_to: now.clone(), after: (0, 0) };
        let pass = self.unfinished.clone().unwrap_or_else(new_pass);
        let Some(rows) = self.fetch(&connection, &pass).await? else {
            return Ok(self.skip_to(now));
        };
        let stopped_at = match rows.get(MAX_AT_ONCE - 1) {
            Some(last) => Some((last.at(3)?, last.at(4)?)),
            None => None,
        };
        let notices = all(rows, notice)?;
        let is_complete = stopped_at.is_none() && pass.up_to.snapshot == now.snapshot;
        match stopped_at {
            Some(after) => self.unfinished = Some(Pass { after, ..pass }),
            None => (self.delivered, self.unfinished) = (pass.up_to, None),
        }
        Ok(News { notices, is_complete, has_gap: false })
    }

    fn era(&self) -> u64 {
        self.delivered.progress.era.cast_unsigned()
    }
}

fn notice(row: &Row) -> StoreResult<Notice> {
    Ok(Notice { key: row.link_key(0)?, revision: Revision(row.number(2)?) })
}

fn before(time: SystemTime, span: Duration) -> SystemTime {
    time.checked_sub(span).unwrap_or(SystemTime::UNIX_EPOCH).max(SystemTime::UNIX_EPOCH)
}
