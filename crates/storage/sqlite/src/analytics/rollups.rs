//! Writing and reading each link's [`tree`] of rollups.

use std::ops::Range;

use hopwell_click_format::{
    Sum,
    tree::{self, Extent, Node, Piece},
};
use rusqlite::{Connection, Result, Row};

use super::chunks;
use crate::columns::{Statements, damaged};

/// Writes the rollups that newly sealed positions complete.
pub(super) fn complete(db: &Connection, link: i64, sealed: Range<u64>) -> Result<()> {
    tree::completed(sealed).try_for_each(|node| write(db, link, node))
}

/// Adds a link's sealed facts.
pub(super) fn add_to(sum: &mut Sum, db: &Connection, link: i64, sealed: u64) -> Result<()> {
    let pieces = tree::pieces(sum, sealed, |node| extent(db, link, node))?;
    pieces.into_iter().try_for_each(|piece| add_piece(sum, db, link, piece))
}

fn write(db: &Connection, link: i64, node: Node) -> Result<()> {
    let Some((first, last)) = chunks::extent(db, link, node.run())? else { return Ok(()) };
    let mut sum = Sum::for_rollup(first, last);
    for piece in node.pieces_below(&sum, |node| extent(db, link, node))? {
        add_piece(&mut sum, db, link, piece)?;
    }
    let row = (link, node.level, node.position, first, last, sum.into_rollup().map_err(damaged)?);
    db.run("INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
}

fn extent(db: &Connection, link: i64, node: Node) -> Result<Extent> {
    let sql = "SELECT first_minute, last_minute FROM rollups
               WHERE link = ? AND level = ? AND position = ?";
    db.first(sql, (link, node.level, node.position), |row| row.try_into())
}

fn add_piece(sum: &mut Sum, db: &Connection, link: i64, piece: Piece) -> Result<()> {
    let node = match piece {
        Piece::Facts(run) => return chunks::add_to(sum, db, link, run),
        Piece::Rollup(node) => node,
    };
    let sql = "SELECT first_minute, sum FROM rollups WHERE link = ? AND level = ? AND position = ?";
    let add = |row: &Row| sum.add_rollup(row.get(0)?, row.get_ref(1)?.as_blob()?).map_err(damaged);
    db.first(sql, (link, node.level, node.position), add).map(drop)
}
