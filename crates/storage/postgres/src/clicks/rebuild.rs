//! Builds the rollups and columns that are missing after an upgrade or a copy, one in each
//! transaction.

use crate::pool::{Columns, Pool, all, clamped};
use hopwell_click_format::tree::{self, Node, SMALLEST_ROLLUP};
use hopwell_core::{LinkId, ports::StoreResult};

use crate::clicks::{LINKS_AT_ONCE, columns::link_id, sums};

pub(crate) async fn rollups(pool: &Pool) -> StoreResult<()> {
    // A copy that is under way would take the new blocks for differences from its source.
    let sql = "SELECT FROM click_upkeep, click_state WHERE NOT is_rebuilt AND state <> 'copying'";
    if pool.query_opt(sql, &[]).await?.is_none() {
        return Ok(());
    }
    let mut after = Vec::new();
    while let links @ [.., (last, _)] = &page(pool, &after).await?[..] {
        for &(link, sealed) in links.iter().filter(|link| link.1 >= SMALLEST_ROLLUP) {
            for node in tree::completed(0..sealed) {
                write(pool, link, node).await?;
            }
        }
        after = last.to_bytes().into();
    }
    pool.execute("UPDATE click_upkeep SET is_rebuilt = true", &[]).await.map(drop)
}

/// Returns the next links, each with its number of sealed facts.
async fn page(pool: &Pool, after: &[u8]) -> StoreResult<Vec<(LinkId, u64)>> {
    let sql = "SELECT id, sealed FROM click_links WHERE id > $1 ORDER BY id LIMIT $2";
    let rows = pool.query(sql, &[&after, &clamped(LINKS_AT_ONCE)]).await?;
    all(rows, |row| Ok((link_id(row, 0)?, row.number(1)?)))
}

async fn write(pool: &Pool, link: LinkId, node: Node) -> StoreResult<()> {
    let db = pool.begin().await?;
    // This locks the link, unless it has been erased since it was listed.
    let sql = "UPDATE click_links SET stamp = NULL WHERE id = $1 AND sealed >= $2";
    if db.execute(sql, &[&link.to_bytes(), &clamped(node.run().end)]).await? > 0 {
        sums::write_missing(&db, link, node).await?;
    }
    db.commit().await
}
