//! Values to columns and back.

use hopwell_core::{
    Code, Domain, LinkKey,
    ports::{StoreError, StoreResult},
};
use tokio_postgres::{Row, types::FromSql};

pub fn damaged(what: &str) -> StoreError {
    StoreError::Damaged(what.into())
}

/// A number as a `bigint`. One that does not fit becomes the greatest.
pub fn clamped(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// One parameter of a statement that takes its rows as arrays.
pub fn column<'a, R, T>(rows: &'a [R], value: impl FnMut(&'a R) -> T) -> Vec<T> {
    rows.iter().map(value).collect()
}

pub fn all<T, C: FromIterator<T>>(
    rows: Vec<Row>,
    read: impl FnMut(&Row) -> StoreResult<T>,
) -> StoreResult<C> {
    rows.iter().map(read).collect()
}

pub trait Columns {
    /// As `Row::get`, which panics where this fails.
    fn at<'a, T: FromSql<'a>>(&'a self, index: usize) -> StoreResult<T>;

    fn bytes<const N: usize>(&self, index: usize) -> StoreResult<[u8; N]> {
        self.at::<&[u8]>(index)?.try_into().map_err(|_| damaged("an id or a hash has a wrong size"))
    }

    fn number<T: TryFrom<i64>>(&self, index: usize) -> StoreResult<T> {
        self.at::<i64>(index)?.try_into().map_err(|_| damaged("a number is out of range"))
    }

    /// A key, from a domain's column and the code's column after it.
    fn link_key(&self, index: usize) -> StoreResult<LinkKey> {
        Ok(LinkKey {
            domain: Domain::from_stored(self.at(index)?),
            code: Code::from_stored(self.at(index + 1)?),
        })
    }
}

impl Columns for Row {
    fn at<'a, T: FromSql<'a>>(&'a self, index: usize) -> StoreResult<T> {
        self.try_get(index).map_err(|error| StoreError::Damaged(error.to_string()))
    }
}
