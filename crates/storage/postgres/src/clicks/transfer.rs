//! The click tables as the target of `admin copy`.

mod source;

use crate::pool::{Columns, Pool, Transaction, all, clamped, column};
use async_trait::async_trait;
use hopwell_click_format::{
    copy::{ClickTarget, CopyError, Edit},
    export::{SeenBatch, Stamp},
};
use hopwell_core::{
    LinkId,
    ports::{StoreError, StoreResult},
};

use crate::clicks::{
    PostgresClicks, blocks,
    columns::{Id, ids, link_id},
    labels, links,
};

/// Marks the tables as in use, so that no copy can overwrite them. It fails while a copy is
/// unfinished.
pub(crate) async fn go_live(pool: &Pool) -> StoreResult<()> {
    let sql = "UPDATE click_state SET state = 'live' WHERE state <> 'copying'";
    match pool.execute(sql, &[]).await? {
        0 => Err(StoreError::unavailable(
            "the clicks in this database are an unfinished copy; run `hopwell admin copy` again",
        )),
        _ => Ok(()),
    }
}

#[async_trait]
impl ClickTarget for PostgresClicks {
    async fn stamps(
        &self,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkId, Option<Stamp>)>> {
        let sql = "SELECT id, stamp FROM click_links WHERE id > $1 ORDER BY id LIMIT $2";
        let rows = self.reports.query(sql, &[&start(after), &clamped(limit)]).await?;
        all(rows, |row| {
            let stamp = row.at::<Option<&[u8]>>(1)?.and_then(|bytes| bytes.try_into().ok());
            Ok((link_id(row, 0)?, stamp))
        })
    }

    async fn apply(&self, edit: Edit) -> Result<(), CopyError> {
        let db = self.writes.begin().await?;
        let state = db.query_one("SELECT state FROM click_state FOR UPDATE", &[]).await?;
        if state.at::<&str>(0)? == "live" {
            return Err(CopyError::TargetInUse);
        }
        apply(&db, edit).await?;
        Ok(db.commit().await?)
    }
}

async fn apply(db: &Transaction, edit: Edit) -> StoreResult<()> {
    match edit {
        Edit::Begin => db.batch("UPDATE click_state SET state = 'copying'").await,
        Edit::Finish => {
            // The source may not have rebuilt all of its rollups.
            let sql = "UPDATE click_state SET state = 'idle';
                       UPDATE click_upkeep SET is_rebuilt = false";
            db.batch(sql).await
        }
        Edit::Clear => {
            let sql = "TRUNCATE click_labels, click_links, click_blocks, click_batches;
                       UPDATE click_state SET state = 'idle'";
            db.batch(sql).await
        }
        Edit::Labels { put, remove } => {
            let sql = "DELETE FROM click_labels WHERE number = ANY($1)";
            db.execute(sql, &[&column(&remove, |label| clamped(*label))]).await?;
            labels::put(db, &column(&put, |(label, text)| (*label, text.as_str()))).await
        }
        Edit::Batches { put, remove } => {
            let sql = "DELETE FROM click_batches
                       WHERE (minute, id) IN (SELECT * FROM unnest($1::bigint[], $2::bytea[]))";
            with_batches(db, sql, &remove).await?;
            let sql = "INSERT INTO click_batches SELECT * FROM unnest($1::bigint[], $2::bytea[])
                       ON CONFLICT DO NOTHING";
            with_batches(db, sql, &put).await
        }
        Edit::Links { put, remove } => {
            db.execute("DELETE FROM click_links WHERE id = ANY($1)", &[&ids(&remove)]).await?;
            links::put(db, &put).await
        }
        Edit::Blocks { put, remove } => {
            blocks::remove(db, &remove).await?;
            blocks::put(db, &put).await
        }
        Edit::Stamps(stamps) => {
            let sql = "UPDATE click_links SET stamp = given.stamp
                       FROM unnest($1::bytea[], $2::bytea[]) AS given (id, stamp)
                       WHERE click_links.id = given.id";
            let (ids, stamps): (Vec<Id>, Vec<Stamp>) =
                stamps.into_iter().map(|(id, stamp)| (id.to_bytes(), stamp)).collect();
            db.execute(sql, &[&ids, &stamps]).await.map(drop)
        }
    }
}

async fn with_batches(db: &Transaction, sql: &str, batches: &[SeenBatch]) -> StoreResult<()> {
    let minutes = column(batches, |batch| clamped(batch.made));
    db.execute(sql, &[&minutes, &column(batches, |batch| batch.id.to_bytes())]).await.map(drop)
}

/// Returns the bound for `id > $1`. An empty value sorts before every id.
fn start(after: Option<LinkId>) -> Vec<u8> {
    after.map_or(Vec::new(), |id| id.to_bytes().into())
}
