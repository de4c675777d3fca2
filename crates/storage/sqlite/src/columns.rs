//! Converts columns, and runs cached statements.

use std::error::Error;

use hopwell_core::LinkKey;
use jiff::Timestamp;
use rusqlite::{CachedStatement, Connection, OptionalExtension, Params, Result, Row, types};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub(crate) fn damaged(cause: impl Into<Box<dyn Error + Send + Sync>>) -> rusqlite::Error {
    types::FromSqlError::Other(cause.into()).into()
}

pub(crate) fn timestamp(microseconds: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(microseconds).map_err(damaged)
}

pub(crate) fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

/// Reads a key from the domain in `column` and the code in the next column.
pub(crate) fn link_key(row: &Row, column: usize) -> Result<LinkKey> {
    Ok(LinkKey::from_stored(text(row, column)?, text(row, column + 1)?))
}

pub(crate) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| damaged("a column holds the wrong JSON"))
}

pub(crate) fn to_json(value: &(impl Serialize + ?Sized)) -> Result<String> {
    serde_json::to_string(value).map_err(damaged)
}

/// Appends a value in postcard's encoding.
pub(crate) fn encode(value: &impl Serialize, bytes: Vec<u8>) -> Result<Vec<u8>> {
    postcard::to_extend(value, bytes).map_err(damaged)
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(damaged)
}

/// Runs statements, each of which is prepared once per connection.
pub(crate) trait Statements {
    fn cached(&self, sql: &str) -> Result<CachedStatement<'_>>;

    /// Returns the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.cached(sql)?.execute(params)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.cached(sql)?.query_row(params, read).optional()
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.cached(sql)?.query_map(params, read)?.collect()
    }
}

impl Statements for Connection {
    fn cached(&self, sql: &str) -> Result<CachedStatement<'_>> {
        self.prepare_cached(sql)
    }
}
