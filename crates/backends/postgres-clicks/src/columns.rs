//! Values to columns and back. A statement takes many rows as one array for each column.

use hopwell_core::{
    Code, Domain, LinkId, LinkKey, UserId,
    ports::{StoreError, StoreResult},
};
use hopwell_postgres_pool::{Columns, Row};

pub(crate) type Id = [u8; 16];

pub(crate) fn damaged(what: &str) -> StoreError {
    StoreError::Damaged(what.into())
}

pub(crate) fn array<'a, T, U>(rows: &'a [T], column: impl FnMut(&'a T) -> U) -> Vec<U> {
    rows.iter().map(column).collect()
}

pub(crate) fn ids(links: &[LinkId]) -> Vec<Id> {
    array(links, |id| id.to_bytes())
}

/// A number beyond the range of a `bigint` becomes the greatest.
pub(crate) fn bigint(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// A statement turns `None` into the empty value.
pub(crate) fn owner_bytes(owner: Option<UserId>) -> Option<Id> {
    owner.map(UserId::to_bytes)
}

pub(crate) fn number<T: TryFrom<i64>>(row: &Row, column: usize) -> StoreResult<T> {
    row.at::<i64>(column)?.try_into().map_err(|_| damaged("a number is out of range"))
}

pub(crate) fn id(row: &Row, column: usize) -> StoreResult<Id> {
    row.at::<&[u8]>(column)?.try_into().map_err(|_| damaged("an id has a wrong length"))
}

pub(crate) fn link_id(row: &Row, column: usize) -> StoreResult<LinkId> {
    id(row, column).map(LinkId::from_bytes)
}

pub(crate) fn owner(row: &Row, column: usize) -> StoreResult<Option<UserId>> {
    let is_owned = !row.at::<&[u8]>(column)?.is_empty();
    is_owned.then(|| id(row, column).map(UserId::from_bytes)).transpose()
}

/// A key, from a domain's column and the code's column after it.
pub(crate) fn link_key(row: &Row, column: usize) -> StoreResult<LinkKey> {
    Ok(LinkKey {
        domain: Domain::from_stored(row.at::<&str>(column)?),
        code: Code::from_stored(row.at::<&str>(column + 1)?),
    })
}

pub(crate) fn each<T, C: FromIterator<T>>(
    rows: Vec<Row>,
    read: impl FnMut(&Row) -> StoreResult<T>,
) -> StoreResult<C> {
    rows.iter().map(read).collect()
}
