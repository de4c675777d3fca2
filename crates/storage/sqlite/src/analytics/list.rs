//! Answers a query for single clicks.

use std::{cmp::Reverse, ops::ControlFlow};

use hopwell_click_format::{Newest, recency, tree::Backwards};
use hopwell_core::{
    LinkId,
    tally::{ClickPage, ClickQuery},
};
use rusqlite::{Connection, Result};

use super::{
    chunks, labels, rollups,
    scope::{Members, Order, Stored},
};
use crate::columns::damaged;

pub(super) fn page(db: &Connection, query: &ClickQuery) -> Result<ClickPage> {
    let _snapshot = db.unchecked_transaction()?;
    let mut newest = Newest::new(query, labels::filters(db, &query.filters)?);
    let members = Members::of(db, &query.scope)?;

    // The links in the journal go first, because their clicks are the likeliest to fill the page.
    let mut singles = Vec::from_iter(members.singles());
    singles.sort_unstable_by_key(|&(id, unfolded)| (unfolded.is_empty(), Reverse(id)));
    for (id, unfolded) in singles {
        members.single(id, |stored| add_link(&mut newest, db, id, stored, unfolded))?;
    }
    members.each_by_owner(newest.period(), Order::Recency, |stored| {
        if recency(stored.extent.1) < recency(newest.period().start) {
            return Ok(ControlFlow::Break(()));
        }
        add_link(&mut newest, db, stored.id, Some(stored), &[]).map(ControlFlow::Continue)
    })?;
    newest.into_page(|label| labels::text(db, label), |id| members.key(id))
}

fn add_link(
    newest: &mut Newest,
    db: &Connection,
    id: LinkId,
    stored: Option<Stored>,
    unfolded: &[u8],
) -> Result<()> {
    let Some(Stored { number, sealed, extent, tail, .. }) = stored else {
        return newest.add_facts(id, 0, unfolded).map(drop).map_err(damaged);
    };
    if unfolded.is_empty() && !newest.wants(id, 0..u64::MAX, extent) {
        return Ok(());
    }
    // The journal's facts get the positions that they will have once they are folded.
    let end_of_tail = newest.add_facts(id, sealed, tail).map_err(damaged)?;
    newest.add_facts(id, end_of_tail, unfolded).map_err(damaged)?;
    let mut walk = Backwards::new(id, sealed, extent);
    while let Some(run) = walk.next_run(newest, |node| rollups::extent(db, number, node))? {
        let mut end = run.end;
        for chunk in chunks::headers(db, number, run, newest.period())?.into_iter().rev() {
            if newest.wants(id, chunk.position..end, chunk.extent) {
                chunks::read(db, chunk.rowid, |run| newest.add_facts(id, chunk.position, run))?;
            }
            end = chunk.position;
        }
    }
    Ok(())
}
