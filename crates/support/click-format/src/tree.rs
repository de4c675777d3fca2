//! A tree of sums over each link's facts, in their order of arrival.
//!
//! A rollup of level 0 sums 16,384 facts, and each level above sums four of the one below. Each is
//! written once, when its last fact has come, so a click never pays for rewriting one. A report
//! takes the highest rollups that lie within its period, and reads facts only at the two ends.
//! A late click just widens the time that its rollups cover. Any rollup may be missing, since it
//! can be made again from what is below it.
//!
//! Beside each rollup of level 1 are its facts in [columns], for filtered reports. Their parts are
//! stored as nodes of the levels from 64 on, so that they are purged and copied as rollups are.

use std::ops::Range;

use hopwell_core::{LinkId, tally::Minute};

use crate::{Newest, Sum, chunks, columns};

/// A link with fewer sealed facts than this has no rollups.
pub const SMALLEST_ROLLUP: u64 = 16 * chunks::MAX_FACTS;
const BRANCHES: u64 = 4;
/// The level whose facts are also kept in columns. It has as many facts as a `u16` has values.
const WITH_COLUMNS: u32 = 1;
/// The level under which the first part of the columns is stored.
const FIRST_PART: u32 = 64;

/// A rollup's place in its link's tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub level: u32,
    pub position: u64,
}

/// Something to read and add to a sum.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    /// A rollup, or a part of the columns.
    Node(Node),
    /// The chunks at these positions.
    Facts(Range<u64>),
}

/// The first and the last minute of a rollup, or `None` if the rollup is missing.
pub type Extent = Option<(Minute, Minute)>;

fn length(level: u32) -> u64 {
    let level = if level >= FIRST_PART { WITH_COLUMNS } else { level };
    SMALLEST_ROLLUP.saturating_mul(BRANCHES.saturating_pow(level))
}

fn root(sealed: u64) -> Node {
    Node { level: (0..).take_while(|&level| length(level) < sealed).count() as u32, position: 0 }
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
    let mut walk = Walk { sum, sealed, extent_of, pieces: Vec::new() };
    walk.visit(root(sealed)).map(|()| walk.pieces)
}

impl Node {
    pub fn run(self) -> Range<u64> {
        self.position..self.position.saturating_add(length(self.level))
    }

    /// Returns the nodes that hold this rollup's facts in columns, in the order of their parts.
    /// Most levels have none.
    pub fn columns(self) -> impl Iterator<Item = Self> {
        let parts = if self.level == WITH_COLUMNS { columns::PARTS } else { 0 };
        (0..parts).map(move |part| self.part(part))
    }

    fn part(self, part: u32) -> Self {
        Self { level: FIRST_PART + part, ..self }
    }

    pub(crate) fn holds_columns(self) -> bool {
        self.level >= FIRST_PART
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.level.checked_sub(1).into_iter().flat_map(move |level| {
            (0..BRANCHES).map(move |n| Self { level, position: self.position + n * length(level) })
        })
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
        let extent = if node.run().end <= self.sealed { (self.extent_of)(node)? } else { None };
        match extent {
            Some((first, last)) if !self.sum.overlaps(first, last) => {}
            Some((first, last)) if self.sum.can_take_rollup(first, last) => {
                self.pieces.push(Piece::Node(node));
            }
            Some(_) if self.take_columns(node)? => {}
            _ => self.visit_parts(node)?,
        }
        Ok(())
    }

    /// Returns `false` unless the sum has a filter, and every part that it needs exists.
    fn take_columns(&mut self, node: Node) -> Result<bool, E> {
        if node.level != WITH_COLUMNS || self.sum.filters.is_empty() {
            return Ok(false);
        }
        let parts = Vec::from_iter(self.sum.wanted_parts().map(|part| node.part(part)));
        for &part in &parts {
            if (self.extent_of)(part)?.is_none() {
                return Ok(false);
            }
        }
        self.pieces.extend(parts.into_iter().map(Piece::Node));
        Ok(true)
    }

    fn visit_parts(&mut self, node: Node) -> Result<(), E> {
        if node.level == 0 {
            match self.pieces.last_mut() {
                Some(Piece::Facts(run)) if run.end == node.position => run.end = node.run().end,
                _ => self.pieces.push(Piece::Facts(node.run())),
            }
        }
        node.children().try_for_each(|child| self.visit(child))
    }
}

/// Walks a link's sealed facts from the last to the first, for a list of clicks.
pub struct Backwards {
    link: LinkId,
    sealed: u64,
    /// The first and the last minute of the whole link.
    extent: (Minute, Minute),
    unvisited: Vec<Node>,
}

impl Backwards {
    pub fn new(link: LinkId, sealed: u64, extent: (Minute, Minute)) -> Self {
        Self { link, sealed, extent, unvisited: vec![root(sealed)] }
    }

    /// Returns the positions of the next chunks that may have a click for the page.
    pub fn next_run<E>(
        &mut self,
        newest: &Newest,
        mut extent_of: impl FnMut(Node) -> Result<Extent, E>,
    ) -> Result<Option<Range<u64>>, E> {
        while let Some(node) = self.unvisited.pop() {
            let run = node.position..node.run().end.min(self.sealed);
            let extent = if run == node.run() { extent_of(node)? } else { None };
            if !run.is_empty()
                && newest.wants(self.link, run.clone(), extent.unwrap_or(self.extent))
            {
                if node.level == 0 {
                    return Ok(Some(run));
                }
                self.unvisited.extend(node.children());
            }
        }
        Ok(None)
    }
}
