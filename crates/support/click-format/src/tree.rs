//! A tree of sums over each link's facts, in their order of arrival.
//!
//! A rollup of level 0 sums 16,384 facts, and each level above sums four of the one below. Each is
//! written once, when its last fact has come, so a click never pays for rewriting one. A report
//! takes the highest rollups that lie within its period, and reads facts only at the two ends.
//! A late click just widens the time that its rollups cover. Any rollup may be missing, since it
//! can be made again from what is below it.

use std::ops::Range;

use hopwell_core::tally::Minute;

use crate::{Sum, chunks};

const BRANCHES: u64 = 4;

/// A rollup's place in its link's tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub level: u32,
    pub position: u64,
}

/// Something to read and add to a sum.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Rollup(Node),
    /// The chunks at these positions.
    Facts(Range<u64>),
}

/// The first and the last minute of a rollup, or `None` if the rollup is missing.
pub type Extent = Option<(Minute, Minute)>;

fn length(level: u32) -> u64 {
    (16 * chunks::MAX_FACTS).saturating_mul(BRANCHES.saturating_pow(level))
}

/// Returns the rollups that newly sealed positions complete, lower levels first.
pub fn completed(sealed: Range<u64>) -> impl Iterator<Item = Node> {
    let Range { start, end } = sealed;
    (0..).take_while(move |&level| length(level) <= end).flat_map(move |level| {
        let indexes = start / length(level)..end / length(level);
        indexes.map(move |index| Node { level, position: index * length(level) })
    })
}

/// Returns the rollups and chunks to read in order to add a link's sealed facts to `sum`.
pub fn pieces<E>(
    sum: &Sum,
    sealed: u64,
    extent_of: impl FnMut(Node) -> Result<Extent, E>,
) -> Result<Vec<Piece>, E> {
    let level = (0..).take_while(|&level| length(level) < sealed).count() as u32;
    let mut walk = Walk { sum, sealed, extent_of, pieces: Vec::new() };
    walk.visit(Node { level, position: 0 }).map(|()| walk.pieces)
}

impl Node {
    pub fn run(self) -> Range<u64> {
        self.position..self.position.saturating_add(length(self.level))
    }

    /// Returns the lower rollups and chunks to read in order to build this rollup in `sum`.
    pub fn pieces_below<E>(
        self,
        sum: &Sum,
        extent_of: impl FnMut(Node) -> Result<Extent, E>,
    ) -> Result<Vec<Piece>, E> {
        let mut walk = Walk { sum, sealed: self.run().end, extent_of, pieces: Vec::new() };
        walk.visit_parts(self).map(|()| walk.pieces)
    }
}

struct Walk<'a, F> {
    sum: &'a Sum,
    sealed: u64,
    extent_of: F,
    pieces: Vec<Piece>,
}

impl<E, F: FnMut(Node) -> Result<Extent, E>> Walk<'_, F> {
    fn visit(&mut self, node: Node) -> Result<(), E> {
        if node.position >= self.sealed {
            return Ok(());
        }
        match (self.extent_of)(node)? {
            Some((first, last)) if !self.sum.overlaps(first, last) => {}
            Some((first, last)) if self.sum.can_take_rollup(first, last) => {
                self.pieces.push(Piece::Rollup(node));
            }
            _ => self.visit_parts(node)?,
        }
        Ok(())
    }

    fn visit_parts(&mut self, node: Node) -> Result<(), E> {
        let Some(level) = node.level.checked_sub(1) else {
            match self.pieces.last_mut() {
                Some(Piece::Facts(run)) if run.end == node.position => run.end = node.run().end,
                _ => self.pieces.push(Piece::Facts(node.run())),
            }
            return Ok(());
        };
        (0..BRANCHES).try_for_each(|n| {
            self.visit(Node { level, position: node.position + n * length(level) })
        })
    }
}
