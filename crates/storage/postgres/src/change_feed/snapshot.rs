//! A PostgreSQL snapshot, which says which transactions had ended at some instant.

use std::str::FromStr;

use crate::pool::damaged;
use hopwell_core::ports::{StoreError, StoreResult};

/// Every transaction below `end` had ended, except the `running` ones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Snapshot {
    pub end: i64,
    /// In ascending order.
    pub running: Vec<i64>,
}

impl Snapshot {
    /// Returns the transactions that were running in this snapshot and have ended in `later`.
    pub fn ended_by(&self, later: &Self) -> Vec<i64> {
        let has_ended = |xid: &i64| later.running.binary_search(xid).is_err();
        self.running.iter().copied().filter(has_ended).collect()
    }

    /// Returns the snapshot as if no transaction from `end` on had ended.
    pub fn cut_at(&self, end: i64) -> Self {
        let running = self.running.iter().copied().filter(|xid| *xid < end).collect();
        Self { end: end.min(self.end), running }
    }
}

/// Parses the text of a `pg_snapshot`: `xmin:xmax:xip,xip`.
impl FromStr for Snapshot {
    type Err = StoreError;

    fn from_str(text: &str) -> StoreResult<Self> {
        let numbers = text.split([':', ',']).filter(|part| !part.is_empty()).map(str::parse);
        match numbers.collect::<Result<Vec<i64>, _>>().as_deref() {
            Ok([_, end, running @ ..]) => Ok(Self { end: *end, running: running.to_vec() }),
            _ => Err(damaged("a snapshot is in an unknown format")),
        }
    }
}
