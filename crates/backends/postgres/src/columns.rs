//! The kinds of value that several tables hold.

use std::error::Error;

use hopwell_core::{
    Code, Domain, LinkKey,
    ports::{StoreError, StoreResult},
};
use hopwell_postgres_pool::{Columns, Row};
use jiff::Timestamp;
use tokio_postgres::types::{FromSql, Type};

pub(crate) fn damaged(what: &str) -> StoreError {
    StoreError::Damaged(what.into())
}

/// A limit as a parameter. One that does not fit is as good as none.
pub(crate) fn bound(limit: impl TryInto<i64>) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}

/// A count that is to be stored.
pub(crate) fn bigint(count: u64) -> StoreResult<i64> {
    count.try_into().map_err(|_| damaged("a number is too large to store"))
}

/// One parameter of a statement that takes its rows as arrays.
pub(crate) fn column<'a, R, T>(rows: &'a [R], value: impl FnMut(&'a R) -> T) -> Vec<T> {
    rows.iter().map(value).collect()
}

pub(crate) fn all<T>(rows: Vec<Row>, read: impl Fn(&Row) -> StoreResult<T>) -> StoreResult<Vec<T>> {
    rows.iter().map(read).collect()
}

pub(crate) trait Values {
    fn bytes<const N: usize>(&self, index: usize) -> StoreResult<[u8; N]>;

    fn number<T: TryFrom<i64>>(&self, index: usize) -> StoreResult<T>;

    fn time(&self, index: usize) -> StoreResult<Timestamp>;

    /// A key, from a domain's column and the code's column after it.
    fn link_key(&self, index: usize) -> StoreResult<LinkKey>;

    /// Reads a column that may be null with one of the others.
    fn optional<T>(
        &self,
        index: usize,
        read: impl FnOnce(&Self, usize) -> StoreResult<T>,
    ) -> StoreResult<Option<T>>;
}

impl Values for Row {
    fn bytes<const N: usize>(&self, index: usize) -> StoreResult<[u8; N]> {
        self.at::<&[u8]>(index)?.try_into().map_err(|_| damaged("an id or a hash has a wrong size"))
    }

    fn number<T: TryFrom<i64>>(&self, index: usize) -> StoreResult<T> {
        self.at::<i64>(index)?.try_into().map_err(|_| damaged("a number is out of range"))
    }

    fn time(&self, index: usize) -> StoreResult<Timestamp> {
        Timestamp::from_microsecond(self.at(index)?).map_err(|_| damaged("a time is out of range"))
    }

    fn link_key(&self, index: usize) -> StoreResult<LinkKey> {
        Ok(LinkKey {
            domain: Domain::from_stored(self.at(index)?),
            code: Code::from_stored(self.at(index + 1)?),
        })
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
