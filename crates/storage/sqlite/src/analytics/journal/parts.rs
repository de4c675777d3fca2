//! Divides the journal's rows into ranges of links, so that a fold need not hold all of them in
//! memory.

use std::ops::RangeInclusive;

use hopwell_core::{LinkId, slices::give_way};
use rusqlite::{Connection, Result};

use super::{next_id, take_record};
use crate::columns::Statements;

/// The links whose ids are at least `from` and below `to`.
#[derive(Clone, Copy)]
pub(in crate::analytics) struct Part {
    from: Option<LinkId>,
    to: Option<LinkId>,
}

/// Returns ordered parts that together cover every link. Rows have similar mixes of links, so
/// cutting the longest row evenly gives parts of about `bytes`.
pub(in crate::analytics) fn of_rows(
    db: &Connection,
    sequences: RangeInclusive<i64>,
    bytes: usize,
) -> Result<Vec<Part>> {
    let sql = "SELECT sequence, max(length(entries)), sum(length(entries)) FROM journal
               WHERE sequence BETWEEN ? AND ?";
    let (longest, length, total) =
        db.query_one(sql, sequences.into_inner(), |row| <(i64, usize, usize)>::try_from(row))?;
    let share = length.div_ceil(total.div_ceil(bytes).max(1));
    let row: Vec<u8> =
        db.query_one("SELECT entries FROM journal WHERE sequence = ?", [longest], |row| {
            row.get(0)
        })?;

    let (mut parts, mut from, mut unread) = (Vec::new(), None, &row[..]);
    while let to @ Some(_) = next_id(unread) {
        if length - unread.len() >= (parts.len() + 1) * share {
            parts.push(Part { from: std::mem::replace(&mut from, to), to });
        }
        take_record(&mut unread)?;
    }
    parts.push(Part { from, to: None });
    Ok(parts)
}

impl Part {
    pub fn read(self, db: &Connection, sequences: RangeInclusive<i64>) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT entries FROM journal WHERE sequence BETWEEN ? AND ? ORDER BY sequence";
        db.all(sql, sequences.into_inner(), |row| {
            give_way();
            let entries = row.get_ref(0)?.as_blob()?;
            let entries = self.from.map_or(Ok(entries), |from| from_link(entries, from))?;
            let later = self.to.map_or(Ok(&[][..]), |to| from_link(entries, to))?;
            Ok(entries[..entries.len() - later.len()].to_vec())
        })
    }
}

fn from_link(mut entries: &[u8], link: LinkId) -> Result<&[u8]> {
    while next_id(entries).is_some_and(|id| id < link) {
        take_record(&mut entries)?;
    }
    Ok(entries)
}
