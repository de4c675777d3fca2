//! Answers a statistics query.

use hopwell_click_format::{Filter, LabelTally, Sum};
use hopwell_core::{
    LinkId, LinkKey,
    tally::{Tally, TallyQuery},
};
use rusqlite::{Connection, Result};

use super::{
    journal::{self, Unfolded},
    labels, links, rollups,
};
use crate::columns::{Statements, damaged, link_key};

pub(super) fn tally(db: &Connection, query: TallyQuery) -> Result<Tally> {
    let _snapshot = db.unchecked_transaction()?;
    let filters = (query.filters.iter())
        .map(|(dimension, value)| Ok(Filter::new(*dimension, value, labels::matching(db, value)?)))
        .collect::<Result<_>>()?;
    let mut sum = Sum::new(query.edges, filters);
    let (journal, nothing) = (journal::of_links(db, &query.links)?, Unfolded::default());
    let unfolded = |id| journal.get(&id).unwrap_or(&nothing);

    let mut clicked = Vec::new();
    for id in query.links {
        let earlier = sum.people();
        add_link(&mut sum, db, id, unfolded(id))?;
        clicked.extend((sum.people() > earlier).then(|| (sum.people() - earlier, id)));
    }
    LabelTally::new(sum, clicked, query.dimensions, query.max_rows)
        .into_tally(|label| labels::text(db, label), |id| key(db, id, unfolded(id)))
}

fn add_link(sum: &mut Sum, db: &Connection, id: LinkId, unfolded: &Unfolded) -> Result<()> {
    if let Some(row) = links::get(db, id)?
        && !unfolded.forgets_earlier
        && sum.overlaps(row.counters.first_minute, row.counters.last_minute)
    {
        rollups::add_to(sum, db, row.number, row.sealed)?;
        sum.add_facts(&row.tail).map_err(damaged)?;
    }
    sum.add_facts(&unfolded.facts).map_err(damaged)
}

fn key(db: &Connection, id: LinkId, unfolded: &Unfolded) -> Result<LinkKey> {
    if let Some(link) = &unfolded.link {
        return Ok(link.key.clone());
    }
    let sql = "SELECT domain, code FROM links WHERE id = ?";
    db.first(sql, [id.to_bytes()], |row| link_key(row, 0))?
        .ok_or_else(|| damaged("a link is missing"))
}
