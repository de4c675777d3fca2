//! Reading the kinds of value that several tables hold.

use std::error::Error;

use hopwell_core::{Code, Domain, LinkKey};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Result, Row, types::FromSqlError};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub(crate) fn damaged(cause: impl Into<Box<dyn Error + Send + Sync>>) -> rusqlite::Error {
    FromSqlError::Other(cause.into()).into()
}

pub(crate) fn timestamp(microseconds: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(microseconds).map_err(damaged)
}

pub(crate) fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

/// A key, from a domain's column and the code's column after it.
pub(crate) fn link_key(row: &Row, column: usize) -> Result<LinkKey> {
    Ok(LinkKey {
        domain: Domain::from_stored(text(row, column)?),
        code: Code::from_stored(text(row, column + 1)?),
    })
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

/// Running statements, each prepared once per connection.
pub(crate) trait Statements {
    /// Says how many rows were changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>>;

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>>;
}

impl Statements for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.prepare_cached(sql)?.query_row(params, read).optional()
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}
