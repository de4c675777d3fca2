//! Erases links and old clicks. A `DELETE` hides rows at once, and later merges remove their bytes.

use clickhouse::Row;
use hopwell_core::{
    LinkId,
    tally::{MINUTES_PER_DAY, Minute},
};
use serde::Serialize;

use crate::{
    db::{Db, IDS_AT_ONCE, Result},
    ids,
    links::for_links,
    referrers,
};

const BY_MINUTE: [&str; 4] = ["clicks", "rollups", "visitors", "country_days"];
const PARTITION: Minute = 30 * MINUTES_PER_DAY;

pub(crate) async fn forget(db: &Db, links: &[LinkId]) -> Result<()> {
    #[derive(Row, Serialize)]
    struct Forgotten {
        link: u128,
    }
    let rows: Vec<_> = links.iter().map(|&link| Forgotten { link: ids::of_link(link) }).collect();
    db.insert("forgotten", &rows).await?;

    // Only links with clicks are deleted, because a `DELETE` visits every part and most expired
    // links were never clicked.
    let sql = "SELECT DISTINCT link FROM links WHERE link IN {links:Array(UInt128)}";
    let clicked: Vec<u128> = for_links(links, || db.query(sql)).await?;
    for links in clicked.chunks(IDS_AT_ONCE) {
        erase_counted_batches(db, links).await?;
        // `links` is last, so that a repeat after a failure still finds them.
        for table in BY_MINUTE.into_iter().chain(["links"]) {
            let sql = format!("DELETE FROM {table} WHERE link IN {{links:Array(UInt128)}}");
            db.query(&sql).param("links", links).execute().await?;
        }
    }
    if clicked.is_empty() { Ok(()) } else { referrers::erase_unused(db).await }
}

/// Erases counted batches with these links from the inbox, which on a quiet server keeps them for
/// days.
async fn erase_counted_batches(db: &Db, links: &[u128]) -> Result<()> {
    let find = "SELECT DISTINCT id FROM inbox WHERE hasAny(link, {links:Array(UInt128)})
                AND (made, id) IN (
                    SELECT made, id FROM batches WHERE made >= (SELECT min(made) FROM inbox))";
    let counted: Vec<u128> = db.query(find).param("links", links).fetch_all().await?;
    for ids in counted.chunks(IDS_AT_ONCE) {
        let sql = "DELETE FROM inbox WHERE id IN {ids:Array(UInt128)}";
        db.query(sql).param("ids", ids).execute().await?;
    }
    Ok(())
}

pub(crate) async fn purge(db: &Db, before: Minute) -> Result<()> {
    for table in BY_MINUTE {
        db.drop_partitions_below(table, before / PARTITION).await?;
        let sql = format!("DELETE FROM {table} WHERE minute < {{before:UInt32}}");
        db.query(&sql).param("before", before).execute().await?;
    }
    referrers::erase_unused(db).await
}
