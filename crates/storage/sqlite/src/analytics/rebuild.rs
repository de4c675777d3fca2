//! Builds the rollups and columns that are missing after an upgrade, one in each transaction.

use hopwell_click_format::tree::{self, Node, SMALLEST_ROLLUP};
use hopwell_core::{LinkId, ports::StoreResult};
use rusqlite::{Connection, Result};
use tokio::time::sleep;

use super::{PAUSE, links, rollups};
use crate::{columns::Statements, database::Database};

const LINKS_AT_ONCE: usize = 2_000;

pub(super) async fn rollups(db: &Database) -> StoreResult<()> {
    let sql = "SELECT is_rebuilt FROM upkeep";
    if db.lookups.read(move |db| db.query_one(sql, [], |row| row.get(0))).await? {
        return Ok(());
    }
    let mut after = 0;
    while let links @ [.., (last, ..)] = &db.queries.read(move |db| page(db, after)).await?[..] {
        for &(_, id, sealed) in links.iter().filter(|link| link.2 >= SMALLEST_ROLLUP) {
            for node in tree::completed(0..sealed) {
                db.write(move |db| write(db, id, node)).await?;
                sleep(PAUSE).await;
            }
        }
        after = *last;
    }
    db.write(|db| db.run("UPDATE upkeep SET is_rebuilt = TRUE", []).map(drop)).await
}

/// Returns the number, the id and the sealed facts of the next links.
fn page(db: &Connection, after: i64) -> Result<Vec<(i64, LinkId, u64)>> {
    let sql = "SELECT number, id, sealed FROM links WHERE number > ? ORDER BY number LIMIT ?";
    db.all(sql, (after, LINKS_AT_ONCE), |row| {
        Ok((row.get(0)?, LinkId::from_bytes(row.get(1)?), row.get(2)?))
    })
}

fn write(db: &Connection, id: LinkId, node: Node) -> Result<()> {
    // The link may have been erased since it was listed.
    let link = links::get(db, id)?.filter(|link| node.run().end <= link.sealed);
    link.map_or(Ok(()), |link| rollups::write_missing(db, link.number, node))
}
