//! Analytics on `clicks.db`.
//!
//! A click becomes a fact of some twenty bytes. A batch of facts is appended to a journal as one
//! row, which costs far less than updating each of its links. Every fifteen seconds the journal
//! is folded into the links' rows, which pass their facts on to chunks and rollups. A read adds the
//! journal in, within one snapshot, so a click shows as soon as its batch is accepted.
//! `hopwell-click-format` defines facts, chunks and rollups.

mod chunks;
mod export;
mod fold;
mod imported_totals;
mod journal;
mod labels;
mod links;
mod list;
mod purge;
mod ranking;
mod rebuild;
mod rollups;
mod scope;
mod tally;
mod unused_labels;

use std::{path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
pub use export::ClicksFile;
use fold::JournalFolder;
use hopwell_click_format::{Counters, batches_lapse_before};
use hopwell_core::{
    ClickBatch, ClickTotals, LinkId, LinkKey, LinkRef, Owners,
    ports::{Analytics, ClickSink, StoreResult},
    tally::{ClickPage, ClickQuery, Minute, Rank, RecentDays, Tally, TallyQuery, minute},
};
pub(crate) use imported_totals::copy_imported_totals;
use jiff::Timestamp;
use labels::Labels;
use tokio::{sync::Mutex, time::sleep};

use crate::{columns::Statements, database::Database};

/// The pause between the steps of long work, which lets new clicks use the writer.
const PAUSE: Duration = Duration::from_millis(1);

pub(crate) struct SqliteAnalytics {
    db: Arc<Database>,
    folder: Arc<JournalFolder>,
    labels: Mutex<Labels>,
}

impl SqliteAnalytics {
    pub fn new(db: Arc<Database>, dir: &Path) -> Self {
        let folder = JournalFolder::new(db.clone(), dir, fold::BYTES_IN_MEMORY);
        Self { db, folder, labels: Mutex::default() }
    }

    async fn counters(&self, links: &[LinkId]) -> StoreResult<Vec<Counters>> {
        let links = links.to_vec();
        self.db.lookups.read(move |db| links::current_counters(db, &links)).await
    }
}

#[async_trait]
impl ClickSink for SqliteAnalytics {
    async fn accept(&self, batch: Arc<ClickBatch>) -> StoreResult<()> {
        // The cache is put back only after a commit, so it never holds a label that was rolled
        // back.
        let mut cache = self.labels.lock().await;
        let mut labels = std::mem::take(&mut *cache);
        let append = self.db.write(move |db| {
            let (made, id) = (minute(batch.made_at), batch.id.to_bytes());
            if db.run("INSERT OR IGNORE INTO batches VALUES (?, ?)", (made, id))? > 0 {
                db.run("DELETE FROM batches WHERE minute < ?", [batches_lapse_before(&batch)])?;
                journal::append_clicks(db, &mut labels, &batch.clicks)?;
            }
            Ok(labels)
        });
        *cache = append.await?;
        self.folder.fold_soon();
        Ok(())
    }
}

#[async_trait]
impl Analytics for SqliteAnalytics {
    async fn tally(&self, query: TallyQuery) -> StoreResult<Tally> {
        self.db.queries.read(move |db| tally::tally(db, query)).await
    }

    async fn clicks(&self, query: ClickQuery) -> StoreResult<ClickPage> {
        self.db.queries.read(move |db| list::page(db, &query)).await
    }

    async fn add_imported(&self, totals: Vec<(LinkRef, u64)>) -> StoreResult<()> {
        self.db.write(move |db| links::add_imported(db, &totals)).await
    }

    async fn imported(&self, links: &[LinkId]) -> StoreResult<Vec<u64>> {
        let links = links.to_vec();
        self.db.lookups.read(move |db| links::imported(db, &links)).await
    }

    async fn lifetime_totals(&self, links: &[LinkId]) -> StoreResult<Vec<ClickTotals>> {
        Ok(self.counters(links).await?.iter().map(|counters| counters.totals).collect())
    }

    async fn recent_days(&self, links: &[LinkId], now: Timestamp) -> StoreResult<Vec<RecentDays>> {
        Ok(self.counters(links).await?.iter().map(|link| link.days.up_to(minute(now))).collect())
    }

    async fn ranking(
        &self,
        owners: Owners,
        below: Option<Rank>,
        limit: usize,
    ) -> StoreResult<Vec<(Rank, LinkKey)>> {
        // A link whose clicks are all in the journal would be missing from the ranking.
        self.folder.fold_now().await?;
        self.db.queries.read(move |db| ranking::of_owners(db, owners, below, limit)).await
    }

    async fn top_links(&self, since: Timestamp, limit: usize) -> StoreResult<Vec<LinkKey>> {
        let _ = self.folder.fold_now().await;
        self.db.queries.read(move |db| ranking::of_recent(db, minute(since), limit)).await
    }

    async fn reassign(&self, links: &[LinkRef]) -> StoreResult<()> {
        self.folder.fold_now().await?;
        let links = links.to_vec();
        self.db.write(move |db| links::reassign(db, &links)).await
    }

    async fn forget(&self, links: &[LinkId]) -> StoreResult<()> {
        let links = links.to_vec();
        let append = self.db.write(move |db| {
            if links::any_clicked(db, &links)? {
                unused_labels::note_erasure(db)?;
            }
            journal::append_forgetting(db, links)
        });
        append.await.inspect(|()| self.folder.fold_soon())
    }

    async fn purge(&self, before: Minute) -> StoreResult<()> {
        self.folder.fold_now().await?;
        let mut next_link = Some(0);
        while let Some(link) = next_link {
            next_link = self.db.write(move |db| purge::step(db, link, before)).await?;
            sleep(PAUSE).await;
        }
        Ok(())
    }

    async fn rebuild(&self) -> StoreResult<()> {
        rebuild::rollups(&self.db).await
    }

    async fn erase_unused_labels(&self) -> StoreResult<()> {
        hopwell_click_format::unused_labels::erase(&ClicksFile(self.db.clone())).await
    }
}

#[cfg(test)]
mod tests;
