//! The kinds of value that several tables hold.

use std::error::Error;

use crate::pool::{Columns, Row, damaged};
use hopwell_core::ports::StoreResult;
use jiff::Timestamp;
use tokio_postgres::types::{FromSql, Type};

/// A count that is to be stored.
pub(crate) fn bigint(count: u64) -> StoreResult<i64> {
    count.try_into().map_err(|_| damaged("a number is too large to store"))
}

pub(crate) trait Values {
    fn time(&self, index: usize) -> StoreResult<Timestamp>;

    /// Reads a column that may be null with one of the others.
    fn optional<T>(
        &self,
        index: usize,
        read: impl FnOnce(&Self, usize) -> StoreResult<T>,
    ) -> StoreResult<Option<T>>;
}

impl Values for Row {
    fn time(&self, index: usize) -> StoreResult<Timestamp> {
        Timestamp::from_microsecond(self.at(index)?).map_err(|_| damaged("a time is out of range"))
    }

    fn optional<T>(
        &self,
        index: usize,
        read: impl FnOnce(&Self, usize) -> StoreResult<T>,
    ) -> StoreResult<Option<T>> {
        self.at::<Option<Anything>>(index)?.map(|Anything| read(self, index)).transpose()
    }
}

struct Anything;

impl FromSql<'_> for Anything {
    fn from_sql(_: &Type, _: &[u8]) -> Result<Self, Box<dyn Error + Send + Sync>> {
        Ok(Self)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
