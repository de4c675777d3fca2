//! Copies the clicks of SQLite or PostgreSQL into ClickHouse.
//!
//! Those stores keep each link's clicks in order of arrival, and the link's row here says how many
//! have been copied. A pass adds the rest, so it can be repeated, before and after the nodes
//! switch.

mod load;

use clickhouse::Row;
use foldhash::{HashMap, HashSet};
use hopwell_click_format::export::{ClickSource, LinkClicks};
use hopwell_core::{
    Entry, LinkId, LinkKey,
    ports::{Analytics, LinkStore, StoreError, StoreResult},
    tally::{MINUTES_PER_DAY, Minute},
};
use load::Load;
use serde::{Deserialize, Serialize};

use crate::{
    ClickHouse, WRITE,
    db::{Db, Error, IDS_AT_ONCE},
    ids,
    inbox::batch_key,
    links::{self, LinkRow, for_links},
    schema,
    steps::Writer,
};

const REPLAYED_FROM: &str = "replayed_from";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Copied {
    /// The number of links in the source.
    pub links: u64,
    /// The number of clicks that this pass has added.
    pub clicks: u64,
}

/// What earlier passes have copied of a link.
#[derive(Row, Deserialize)]
struct Held {
    link: u128,
    domain: String,
    code: String,
    through: u64,
    clicks: u64,
}

impl ClickHouse {
    /// Records that the archive is about to be replayed from this minute on. A later copy must
    /// refuse such clicks, since it could not tell which of them the replay has already added.
    pub async fn note_replay(&self, from: Minute) -> StoreResult<()> {
        self.run(WRITE, async |db| {
            let earliest = replayed_from(&db).await?.min(from);
            schema::set_fact(&db, REPLAYED_FROM, earliest.max(1)).await
        })
        .await
    }

    /// Makes one pass. `link_store` says which links have been deleted since an earlier one.
    pub async fn copy_from(
        &self,
        source: &dyn ClickSource,
        link_store: &dyn LinkStore,
        mut progress: impl FnMut(&Copied),
    ) -> StoreResult<Copied> {
        self.prepare(WRITE).await?;
        let db = self.db.with_deadline(WRITE);
        let mut load = Load::new(source, Writer::new(db.clone())).await?;
        copy_batches(&db, source).await?;
        let (mut copied, mut after) = (Copied::default(), None);
        loop {
            let page = source.links(after, IDS_AT_ONCE).await?;
            let mut page: Vec<_> = page.into_iter().map(|(row, _)| row).collect();
            let last = page.get(IDS_AT_ONCE - 1).map(|row| row.link.id);
            let mut held = held_between(&db, after, last).await?;
            copied.links += page.len() as u64;
            let forgotten = forgotten(&db, &page).await?;
            page.retain(|row| !forgotten.contains(&ids::of_link(row.link.id)));
            links::copy_owners(&db, &Vec::from_iter(page.iter().map(|row| &row.link))).await?;

            let with_progress = page.iter().filter_map(|row| {
                let held = held.remove(&ids::of_link(row.link.id));
                let (through, clicks) = held.map_or((0, 0), |it| (it.through, it.clicks));
                let totals = row.counters.totals;
                (clicks < totals.people + totals.bots).then_some((row, through))
            });
            copied.clicks += copy_links(&db, &mut load, &with_progress.collect::<Vec<_>>()).await?;
            self.forget_deleted(held.into_values().collect(), link_store).await?;
            progress(&copied);
            let Some(last) = last else { return Ok(copied) };
            after = Some(last);
        }
    }

    /// Erases the links that the link store has deleted. A link's absence from the source proves
    /// nothing, since the source may have been emptied.
    async fn forget_deleted(&self, missing: Vec<Held>, store: &dyn LinkStore) -> StoreResult<()> {
        let mut deleted = Vec::new();
        for Held { link, domain, code, .. } in missing {
            if let Some(Entry::Tombstone(..)) =
                store.get(&LinkKey::from_stored(&domain, &code)).await?
            {
                deleted.push(ids::link(link));
            }
        }
        if deleted.is_empty() { Ok(()) } else { self.forget(&deleted).await }
    }
}

/// Copies the ids of counted batches, so that a batch that is still in a node's spool does not
/// count again.
async fn copy_batches(db: &Db, source: &dyn ClickSource) -> StoreResult<()> {
    #[derive(Row, Serialize)]
    struct Counted {
        made: Minute,
        id: u128,
    }
    let mut after = None;
    while let page @ [.., last] = &source.batches(after, 50_000).await?[..] {
        let keys = page.iter().map(|batch| batch_key(batch.made, batch.id));
        db.insert("batches", &keys.map(|(made, id)| Counted { made, id }).collect::<Vec<_>>())
            .await?;
        after = Some(*last);
    }
    Ok(())
}

/// Copies the links' clicks, and returns how many it added. Each link comes with the last ordinal
/// that is already here.
async fn copy_links(db: &Db, load: &mut Load<'_>, rows: &[(&LinkClicks, u64)]) -> StoreResult<u64> {
    let replayed_from = replayed_from(db).await?;
    if rows.iter().any(|(row, _)| row.counters.last_minute >= replayed_from) {
        return Err(StoreError::unavailable(
            "the archive has been replayed into it, so some of the clicks that are left to copy may \
             be there; replay again for those, or drop the database, and copy before you replay",
        ));
    }
    let links: Vec<_> = rows.iter().map(|(row, _)| row.link.id).collect();
    let in_rollups = async || -> Result<u64, Error> {
        let days = links::totals(db, &links, MINUTES_PER_DAY, 0..Minute::MAX).await?;
        Ok(days.iter().map(|(.., people, bots)| people + bots).sum())
    };
    let before = in_rollups().await?;
    let sent = load.links(rows).await?;
    // The rollups grow by more than was sent if nodes are already writing here.
    let arrived = in_rollups().await?.saturating_sub(before);
    if arrived < sent {
        return Err(StoreError::Unavailable(format!(
            "{sent} clicks were sent, and the rollups grew by {arrived}; unless a link was deleted \
             or old clicks were purged meanwhile, drop the database and copy again"
        )));
    }
    let link_rows = rows.iter().map(|(row, _)| {
        let (mut link_row, totals) = (LinkRow::new(&row.link, row.imported), row.counters.totals);
        (link_row.copied_people, link_row.copied_bots) =
            (totals.people - row.imported, totals.bots);
        link_row.copied_through = link_row.copied_people + link_row.copied_bots;
        link_row.last_minute = row.counters.last_minute;
        link_row
    });
    db.insert("links", &link_rows.collect::<Vec<_>>()).await?;
    Ok(sent)
}

async fn replayed_from(db: &Db) -> Result<Minute, Error> {
    schema::fact(db, REPLAYED_FROM).await.map(|from| if from == 0 { Minute::MAX } else { from })
}

async fn held_between(
    db: &Db,
    after: Option<LinkId>,
    last: Option<LinkId>,
) -> Result<HashMap<u128, Held>, Error> {
    let sql = "SELECT link, domain, code, copied_through AS through,
                      copied_people + copied_bots + import.2 AS clicks
               FROM links FINAL
               WHERE link > {after:UInt128} AND link <= {last:UInt128} AND through + clicks > 0";
    let (after, last) = (after.map_or(0, ids::of_link), last.map_or(u128::MAX, ids::of_link));
    let rows = db.query(sql).param("after", after).param("last", last).fetch_all::<Held>().await?;
    Ok(rows.into_iter().map(|row| (row.link, row)).collect())
}

async fn forgotten(db: &Db, page: &[LinkClicks]) -> Result<HashSet<u128>, Error> {
    let links: Vec<_> = page.iter().map(|row| row.link.id).collect();
    let sql = "SELECT link FROM forgotten WHERE link IN {links:Array(UInt128)}";
    Ok(for_links::<u128>(&links, || db.query(sql)).await?.into_iter().collect())
}
