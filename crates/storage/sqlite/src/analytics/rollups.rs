//! Writing and reading each link's [`tree`] of rollups and columns.

use std::ops::Range;

use hopwell_click_format::{
    Sum, columns,
    tree::{self, Extent, Node, Piece},
};
use hopwell_core::tally::Minute;
use rusqlite::{Connection, Result, Row};

use super::chunks;
use crate::columns::{Statements, damaged};

/// Writes the rollups that newly sealed positions complete.
pub(super) fn complete(db: &Connection, link: i64, sealed: Range<u64>) -> Result<()> {
    tree::completed(sealed).try_for_each(|node| write_missing(db, link, node))
}

/// Writes a rollup and its columns, unless they exist. Its last fact must be sealed.
pub(super) fn write_missing(db: &Connection, link: i64, node: Node) -> Result<()> {
    let Some((first, last)) = chunks::extent(db, link, node.run())? else { return Ok(()) };
    let insert = |Node { level, position }, bytes: Vec<u8>| {
        let row = (link, level, position, first, last, bytes);
        db.run("INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?)", row)
    };
    if extent(db, link, node)?.is_none() {
        let mut sum = Sum::for_rollup(first, last);
        for piece in node.pieces_below(&sum, |node| extent(db, link, node))? {
            add_piece(&mut sum, db, link, piece)?;
        }
        insert(node, sum.into_rollup().map_err(damaged)?)?;
    }
    let parts = node.columns().map(|part| Ok(extent(db, link, part)?.is_none().then_some(part)));
    let missing = parts.collect::<Result<Vec<_>>>()?;
    if missing.iter().any(Option::is_some) {
        let mut builder = columns::Builder::default();
        chunks::each(db, link, node.run(), 0..Minute::MAX, |run| builder.add_facts(run))?;
        for (part, bytes) in missing.into_iter().zip(builder.into_parts().map_err(damaged)?) {
            part.map(|part| insert(part, bytes)).transpose()?;
        }
    }
    Ok(())
}

pub(super) fn extent(db: &Connection, link: i64, node: Node) -> Result<Extent> {
    let sql = "SELECT first_minute, last_minute FROM rollups
               WHERE link = ? AND level = ? AND position = ?";
    db.first(sql, (link, node.level, node.position), |row| row.try_into())
}

pub(super) fn add_node(sum: &mut Sum, db: &Connection, link: i64, node: Node) -> Result<()> {
    let sql = "SELECT first_minute, sum FROM rollups WHERE link = ? AND level = ? AND position = ?";
    let add =
        |row: &Row| sum.add_node(node, row.get(0)?, row.get_ref(1)?.as_blob()?).map_err(damaged);
    db.first(sql, (link, node.level, node.position), add).map(drop)
}

fn add_piece(sum: &mut Sum, db: &Connection, link: i64, piece: Piece) -> Result<()> {
    match piece {
        Piece::Facts(run) => chunks::each(db, link, run, sum.period(), |run| sum.add_facts(run)),
        Piece::Node(node) => add_node(sum, db, link, node),
    }
}
