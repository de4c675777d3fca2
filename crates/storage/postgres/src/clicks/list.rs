//! Answers a query for single clicks, within one snapshot.

use std::cmp::Reverse;

use crate::pool::{Connection, damaged};
use hopwell_click_format::{
    Newest,
    export::{Block, BlockHeader},
    tree::{Backwards, SMALLEST_ROLLUP},
};
use hopwell_core::{
    LinkId,
    ports::{StoreError, StoreResult},
    tally::{ClickPage, ClickQuery, Minute},
};
use tokio::task::spawn_blocking;

use crate::clicks::{
    LINKS_AT_ONCE, blocks, labels, links,
    scope::{self, ByOwner},
    sums::Rollups,
};

pub(crate) async fn page(db: &Connection, query: &ClickQuery) -> StoreResult<ClickPage> {
    let mut newest = Newest::new(query, labels::filters(db, &query.filters).await?);
    for links in query.scope.listed().chunks(LINKS_AT_ONCE) {
        let tails = scope::listed(db, links, newest.period()).await?;
        newest = add_links(db, newest, tails).await?;
    }
    if let Some(by_owner) = ByOwner::of(&query.scope) {
        newest = add_by_owner(db, newest, &by_owner, query.limit.saturating_add(2)).await?;
    }
    let texts = labels::texts(db, newest.labels().collect()).await?;
    let keys = links::keys(db, &newest.links().collect::<Vec<_>>()).await?;
    newest.into_page(
        |label| texts.get(&label).cloned().ok_or_else(|| damaged("a label is missing")),
        |id| keys.get(&id).cloned().ok_or_else(|| damaged("a link is missing")),
    )
}

/// Reads links from the most recently clicked on, until the rest cannot change the page. Without a
/// filter or a cursor, the first `limit` links are enough.
async fn add_by_owner(
    db: &Connection,
    mut newest: Newest,
    by_owner: &ByOwner<'_>,
    mut limit: usize,
) -> StoreResult<Newest> {
    let mut below = (Minute::MAX, LinkId::from_bytes([!0; 16]));
    loop {
        let mut tails = by_owner.latest(db, newest.period(), below, limit).await?;
        let last = tails.get(limit - 1).map(|tail| (tail.header.last_minute, tail.header.key.link));
        tails.retain(|tail| !by_owner.skips(tail));
        newest = add_links(db, newest, tails).await?;
        match last {
            Some((minute, link)) if newest.wants_below(minute, link) => below = (minute, link),
            _ => return Ok(newest),
        }
        limit = limit.saturating_mul(8).min(4 * LINKS_AT_ONCE);
    }
}

async fn add_links(db: &Connection, newest: Newest, mut tails: Vec<Block>) -> StoreResult<Newest> {
    tails.sort_unstable_by_key(|tail| Reverse((tail.header.last_minute, tail.header.key.link)));
    let headers = Vec::from_iter(tails.iter().map(|tail| tail.header));
    let mut newest = add_blocks(newest, tails).await?;
    for BlockHeader { key, first_minute, last_minute } in headers {
        let (link, sealed, extent) = (key.link, key.position, (first_minute, last_minute));
        if sealed == 0 || !newest.wants(link, 0..sealed, extent) {
            continue;
        }
        let with_rollups = Vec::from_iter((sealed >= SMALLEST_ROLLUP).then_some(link));
        let rollups = Rollups::of(db, &with_rollups, 0..sealed).await?;
        let mut walk = Backwards::new(link, sealed, extent);
        while let Some(run) = walk.next_run(&newest, rollups.extents(link))? {
            let mut chunks = blocks::chunks(db, link, run, newest.period()).await?;
            chunks.reverse();
            newest = add_blocks(newest, chunks).await?;
        }
    }
    Ok(newest)
}

/// Adds the blocks on a blocking thread, since redirects share the runtime's threads.
async fn add_blocks(mut newest: Newest, blocks: Vec<Block>) -> StoreResult<Newest> {
    let add = move || {
        for Block { header: BlockHeader { key, first_minute, last_minute }, bytes } in blocks {
            if newest.wants(key.link, key.position..u64::MAX, (first_minute, last_minute)) {
                newest.add_facts(key.link, key.position, &bytes)?;
            }
        }
        Ok(newest)
    };
    spawn_blocking(add).await.map_err(StoreError::unavailable)?
}
