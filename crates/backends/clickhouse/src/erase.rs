//! Erasing links and old clicks. A `DELETE` hides rows at once, and merges remove their bytes.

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
};

const BY_MINUTE: [&str; 3] = ["clicks", "rollups", "visitors"];
const PARTITION: Minute = 30 * MINUTES_PER_DAY;

pub(crate) async fn forget(db: &Db, links: &[LinkId]) -> Result<()> {
    #[derive(Row, Serialize)]
    struct Forgotten {
        link: u128,
    }
    let rows: Vec<_> = links.iter().map(|&link| Forgotten { link: ids::of_link(link) }).collect();
    db.insert("forgotten", &rows).await?;

    // A `DELETE` visits every part, and most links that expire were never clicked.
    let sql = "SELECT DISTINCT link FROM links WHERE link IN {links:Array(UInt128)}";
    let clicked: Vec<u128> = for_links(links, || db.query(sql)).await?;
    for links in clicked.chunks(IDS_AT_ONCE) {
        // `links` is last, so that a repeat after a failure still finds them.
        for table in BY_MINUTE.into_iter().chain(["links"]) {
            let sql = format!("DELETE FROM {table} WHERE link IN {{links:Array(UInt128)}}");
            db.query(&sql).param("links", links).execute().await?;
        }
    }
    Ok(())
}

pub(crate) async fn purge(db: &Db, before: Minute) -> Result<()> {
    for table in BY_MINUTE {
        db.drop_partitions_below(table, before / PARTITION).await?;
        let sql = format!("DELETE FROM {table} WHERE minute < {{before:UInt32}}");
        db.query(&sql).param("before", before).execute().await?;
    }
    Ok(())
}
