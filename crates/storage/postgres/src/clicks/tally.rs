//! Answers a statistics query, within one snapshot.

use crate::pool::{Columns, Connection, all, clamped, column, damaged};
use foldhash::HashMap;
use hopwell_click_format::{
    Filter, LabelTally, Sum,
    export::{Block, BlockHeader, BlockKey},
    tree,
};
use hopwell_core::{
    LinkId, LinkKey,
    ports::StoreResult,
    tally::{Tally, TallyQuery},
};

use crate::clicks::{
    LINKS_AT_ONCE,
    columns::{ids, link_id},
    labels,
    sums::{Rollups, SumByLink},
};

pub(crate) async fn tally(db: &Connection, query: TallyQuery) -> StoreResult<Tally> {
    let mut filters = Vec::new();
    for (dimension, value) in &query.filters {
        filters.push(Filter::new(*dimension, value, labels::in_any_case(db, value).await?));
    }
    let mut sums = SumByLink::new(Sum::new(query.edges, filters));
    for links in query.links.chunks(LINKS_AT_ONCE) {
        sums = add_links(db, sums, links).await?;
    }

    let people = sums.people.into_iter().map(|(id, people)| (people, id)).collect();
    let report = LabelTally::new(sums.sum, people, query.dimensions, query.max_rows);
    let texts = labels::texts(db, &report.labels().collect::<Vec<_>>()).await?;
    let keys = keys(db, &report.links().collect::<Vec<_>>()).await?;
    report.into_tally(
        |label| texts.get(&label).cloned().ok_or_else(|| damaged("a label is missing")),
        |id| keys.get(&id).cloned().ok_or_else(|| damaged("a link is missing")),
    )
}

async fn add_links(db: &Connection, sums: SumByLink, links: &[LinkId]) -> StoreResult<SumByLink> {
    let sql = "SELECT id, sealed, first_minute, last_minute, tail FROM click_links
               WHERE id = ANY($1) AND last_minute >= $2 AND first_minute < $3";
    let period = sums.sum.period();
    let rows = db.query(sql, &[&ids(links), &clamped(period.start), &clamped(period.end)]).await?;
    // A tail has the same format as a chunk.
    let tails: Vec<Block> = all(rows, |row| {
        let key = BlockKey { link: link_id(row, 0)?, level: None, position: row.number(1)? };
        let header = BlockHeader { key, first_minute: row.number(2)?, last_minute: row.number(3)? };
        Ok(Block { header, bytes: row.at(4)? })
    })?;

    let ends = tails.iter().map(|tail| tail.header.key);
    let ends: Vec<_> = ends.filter(|end| end.position > 0).collect();
    let mut pieces = Vec::new();
    if !ends.is_empty() {
        let rollups = Rollups::of(db, &column(&ends, |end| end.link), 0..u64::MAX).await?;
        for BlockKey { link, position: sealed, .. } in ends {
            let of_link = tree::pieces(&sums.sum, sealed, rollups.extents(link))?;
            pieces.extend(of_link.into_iter().map(|piece| (link, piece)));
        }
    }
    sums.with_blocks(tails).await?.with_pieces(db, &pieces).await
}

async fn keys(db: &Connection, links: &[LinkId]) -> StoreResult<HashMap<LinkId, LinkKey>> {
    let sql = "SELECT id, domain, code FROM click_links WHERE id = ANY($1)";
    all(db.query(sql, &[&ids(links)]).await?, |row| Ok((link_id(row, 0)?, row.link_key(1)?)))
}
