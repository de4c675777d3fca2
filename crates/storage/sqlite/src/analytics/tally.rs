//! Answers a statistics query.

use std::ops::ControlFlow;

use hopwell_click_format::{
    LabelTally, Sum,
    tree::{self, Piece},
};
use hopwell_core::{
    LinkId, Traits,
    tally::{Tally, TallyQuery},
};
use rusqlite::{Connection, Result};

use super::{
    chunks, labels, rollups,
    scope::{Members, Order, Stored},
};
use crate::columns::damaged;

const MAX_WAITING_CHUNKS: usize = 100_000;

pub(super) fn tally(db: &Connection, query: TallyQuery) -> Result<Tally> {
    let _snapshot = db.unchecked_transaction()?;
    let sum = Sum::new(query.edges, labels::filters(db, &query.filters)?);
    let mut count = Count { db, sum, people: Vec::new(), waiting: Vec::new() };
    let members = Members::of(db, &query.scope)?;
    for (id, unfolded) in members.singles() {
        members.single(id, |stored| count.add_link(id, stored, unfolded))?;
    }
    members.each_by_owner(count.sum.period(), Order::Stored, |stored| {
        count.add_link(stored.id, Some(stored), &[]).map(ControlFlow::Continue)
    })?;
    count.add_waiting()?;

    let unknown = labels::exactly(db, Traits::UNKNOWN)?;
    LabelTally::new(count.sum, count.people, unknown, query.dimensions, query.max_rows)
        .into_tally(|label| labels::text(db, label), |id| members.key(id))
}

struct Count<'a> {
    db: &'a Connection,
    sum: Sum,
    people: Vec<(u64, LinkId)>,
    /// The rowids of chunks, each with its link's index in `people`. The chunks of many links share
    /// a page, so they are read together in the order of the file.
    waiting: Vec<(i64, usize)>,
}

impl Count<'_> {
    fn add_link(&mut self, id: LinkId, stored: Option<Stored>, unfolded: &[u8]) -> Result<()> {
        let (db, earlier, index) = (self.db, self.sum.people(), self.people.len());
        if let Some(Stored { number, sealed, extent: (first, last), tail, .. }) = stored
            && self.sum.overlaps(first, last)
        {
            for piece in tree::pieces(&self.sum, sealed, |node| rollups::extent(db, number, node))?
            {
                match piece {
                    Piece::Node(node) => rollups::add_node(&mut self.sum, db, number, node)?,
                    Piece::Facts(run) => {
                        let headers = chunks::headers(db, number, run, self.sum.period())?;
                        self.waiting.extend(headers.iter().map(|chunk| (chunk.rowid, index)));
                    }
                }
            }
            self.sum.add_facts(tail).map_err(damaged)?;
        }
        self.sum.add_facts(unfolded).map_err(damaged)?;
        self.people.push((self.sum.people() - earlier, id));
        if self.waiting.len() > MAX_WAITING_CHUNKS { self.add_waiting() } else { Ok(()) }
    }

    fn add_waiting(&mut self) -> Result<()> {
        self.waiting.sort_unstable();
        for (rowid, index) in self.waiting.drain(..) {
            let earlier = self.sum.people();
            chunks::read(self.db, rowid, |run| self.sum.add_facts(run))?;
            self.people[index].0 += self.sum.people() - earlier;
        }
        Ok(())
    }
}
