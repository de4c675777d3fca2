//! A row's values, between one database and the other.

use hopwell_postgres::pool::ToSql;

use super::tables::{Kind, Table};
use crate::Checksum;

pub(super) enum Cell {
    Bytes(Option<Vec<u8>>),
    Text(Option<String>),
    Number(Option<i64>),
    Flag(Option<bool>),
}

impl Cell {
    /// `None` for null.
    fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => bytes.clone(),
            Self::Text(text) => text.clone().map(String::into_bytes),
            Self::Number(number) => number.map(|number| number.to_be_bytes().into()),
            Self::Flag(flag) => flag.map(|flag| vec![flag.into()]),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(Some(bytes)) => bytes.len(),
            Self::Text(Some(text)) => text.len(),
            _ => 8,
        }
    }

    pub fn as_param(&self) -> &(dyn ToSql + Sync) {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Text(text) => text,
            Self::Number(number) => number,
            Self::Flag(flag) => flag,
        }
    }
}

pub(super) fn from_sqlite(table: &Table, row: &rusqlite::Row) -> rusqlite::Result<Vec<Cell>> {
    let cell = |(place, (_, kind)): (usize, &(_, Kind))| match kind {
        Kind::Bytes => row.get(place).map(Cell::Bytes),
        Kind::Text => row.get(place).map(Cell::Text),
        Kind::Number => row.get(place).map(Cell::Number),
        Kind::Flag => row.get(place).map(Cell::Flag),
    };
    table.columns.iter().enumerate().map(cell).collect()
}

pub(super) fn from_postgres(
    table: &Table,
    row: &tokio_postgres::Row,
) -> Result<Vec<Cell>, tokio_postgres::Error> {
    let cell = |(place, (_, kind)): (usize, &(_, Kind))| match kind {
        Kind::Bytes => row.try_get(place).map(Cell::Bytes),
        Kind::Text => row.try_get(place).map(Cell::Text),
        Kind::Number => row.try_get(place).map(Cell::Number),
        Kind::Flag => row.try_get(place).map(Cell::Flag),
    };
    table.columns.iter().enumerate().map(cell).collect()
}

pub(super) fn add_to(checksum: &mut Checksum, row: &[Cell]) {
    let mut all = Vec::new();
    for bytes in row.iter().map(Cell::bytes) {
        all.extend(bytes.as_ref().map_or(u64::MAX, |bytes| bytes.len() as u64).to_be_bytes());
        all.extend(bytes.unwrap_or_default());
    }
    checksum.add(&all);
}
