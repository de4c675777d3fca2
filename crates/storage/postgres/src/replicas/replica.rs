//! One replica. After it has failed or lagged, it gets no look-ups until a background probe
//! succeeds.

use std::{sync::Arc, time::Duration};

use crate::pool::{Columns, Params, Pool, PostgresUrl, Row};
use hopwell_core::{
    Entry, LinkKey,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::Progress;
use crate::{database::BY_INDEX, links};

/// After this long, a redirect asks the primary instead.
const LOOK_UP_TIMEOUT: Duration = Duration::from_millis(250);
const REST_AFTER_LAG: Duration = Duration::from_millis(50);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// Returns no row on a promoted server, which keeps its last replay position but no longer follows
/// the primary.
const PROGRESS: &str = "SELECT era, pg_last_wal_replay_lsn() FROM feed WHERE pg_is_in_recovery()";

pub(super) struct Replica {
    url: PostgresUrl,
    pool: Pool,
    health: Mutex<Health>,
}

struct Health {
    state: State,
    /// Ensures that an outage is logged only once.
    has_failed: bool,
}

enum State {
    Ready,
    Resting { until: Instant },
    Probed,
}

impl Replica {
    pub fn new(url: &PostgresUrl) -> StoreResult<Self> {
        let pool = Pool::replica(url, url.pool_size())?.with_settings(BY_INDEX)?;
        let health = Health { state: State::Resting { until: Instant::now() }, has_failed: false };
        Ok(Self { url: url.clone(), pool, health: Mutex::new(health) })
    }

    /// Returns whether the replica may be asked, and starts a probe if one is due.
    pub fn is_ready(self: &Arc<Self>, needed: Progress) -> bool {
        let mut health = self.health.lock();
        match health.state {
            State::Ready => return true,
            State::Resting { until } if until <= Instant::now() => {
                health.state = State::Probed;
                tokio::spawn(self.clone().probe(needed));
            }
            State::Resting { .. } | State::Probed => {}
        }
        false
    }

    /// Returns `None` if the replica lacks the key, is behind or fails.
    pub async fn look_up(&self, key: &LinkKey, needed: Progress) -> Option<Entry> {
        let late = |_| Err(StoreError::unavailable("it did not answer in time"));
        match timeout(LOOK_UP_TIMEOUT, self.ask(key)).await.unwrap_or_else(late) {
            Ok((progress, entry)) if progress.reaches(needed) => return entry,
            outcome => self.note(outcome.map(|_| false)),
        }
        None
    }

    /// The position is read first, so the row is at least as new.
    async fn ask(&self, key: &LinkKey) -> StoreResult<(Progress, Option<Entry>)> {
        let key: Params = &[&key.domain.as_stored(), &key.code.as_str()];
        let connection = self.pool.get().await?;
        let (position, found) =
            connection.query_pipelined((PROGRESS, &[]), (links::EXACT, key)).await?;
        Ok((progress(&position)?, found.first().map(links::entry).transpose()?))
    }

    async fn probe(self: Arc<Self>, needed: Progress) {
        let position = self.pool.query(PROGRESS, &[]).await;
        self.note(position.and_then(|position| Ok(progress(&position)?.reaches(needed))));
    }

    fn note(&self, has_kept_up: StoreResult<bool>) {
        let mut health = self.health.lock();
        match (&has_kept_up, health.has_failed) {
            (Err(error), false) => tracing::warn!(%error, url = %self.url, "a replica is left out"),
            (Ok(_), true) => tracing::info!(url = %self.url, "a replica answers again"),
            _ => {}
        }
        health.has_failed = has_kept_up.is_err();
        health.state = match has_kept_up {
            Ok(true) => State::Ready,
            Ok(false) => State::Resting { until: Instant::now() + REST_AFTER_LAG },
            Err(_) => State::Resting { until: Instant::now() + REST_AFTER_FAILURE },
        };
    }
}

fn progress(position: &[Row]) -> StoreResult<Progress> {
    let row = position.first().ok_or_else(|| StoreError::unavailable("it is not a standby"))?;
    Ok(Progress { era: row.at(0)?, lsn: row.at(1)? })
}
