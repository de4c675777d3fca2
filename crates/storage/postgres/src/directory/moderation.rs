use crate::pool::{Columns, Params, Row, all, clamped};
use async_trait::async_trait;
use hopwell_core::{
    AbuseReport, BlocklistEntry, EntryId, Label, LinkKey, Pattern, ReportId, Strike, UserId,
    ports::{Moderation, ReportLimits, StoreResult, Write},
};
use jiff::Timestamp;

use super::{PostgresDirectory, commit, reports, strikes};
use crate::columns::Values;

const ABOVE_ALL_IDS: [u8; 16] = [0xFF; 16];

#[async_trait]
impl Moderation for PostgresDirectory {
    async fn add_entry(&self, new: &BlocklistEntry) -> StoreResult<BlocklistEntry> {
        let add = "INSERT INTO blocklist VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let find =
            "SELECT id, pattern, note, added_by, created_at FROM blocklist WHERE pattern = $1";
        let row: Params = &[
            &new.id.to_bytes(),
            &new.pattern.key(),
            &new.note.as_ref().map(Label::as_str),
            &new.added_by.to_bytes(),
            &new.created_at.as_microsecond(),
        ];
        let db = self.0.writes.begin().await?;
        db.lock("blocklist").await?;
        db.execute(add, row).await?;
        commit(entry(&db.query_one(find, &[&new.pattern.key()]).await?)?, db).await
    }

    async fn entries(
        &self,
        below: Option<EntryId>,
        limit: usize,
    ) -> StoreResult<Vec<BlocklistEntry>> {
        let sql = "SELECT id, pattern, note, added_by, created_at FROM blocklist
                   WHERE id < $1 ORDER BY id DESC LIMIT $2";
        let below = below.map_or(ABOVE_ALL_IDS, EntryId::to_bytes);
        // Not with the slow reads, since each node must learn of an entry within a second.
        all(self.0.writes.query(sql, &[&below, &clamped(limit)]).await?, entry)
    }

    async fn remove_entry(&self, id: EntryId) -> StoreResult<Write> {
        let db = self.0.writes.begin().await?;
        // Or an entry could go between an add that meets it and that add's look at it.
        db.lock("blocklist").await?;
        let removed = db.execute("DELETE FROM blocklist WHERE id = $1", &[&id.to_bytes()]).await?;
        commit(Write::applied_if(removed == 1), db).await
    }

    async fn add_report(&self, report: &AbuseReport, limits: ReportLimits) -> StoreResult<Write> {
        reports::add(&self.0.writes, report, limits).await
    }

    async fn reports(
        &self,
        below: Option<ReportId>,
        limit: usize,
    ) -> StoreResult<Vec<AbuseReport>> {
        reports::below(&self.0.bulk, below.map_or(ABOVE_ALL_IDS, ReportId::to_bytes), limit).await
    }

    async fn reports_of(&self, link: &LinkKey) -> StoreResult<Vec<AbuseReport>> {
        reports::of(&self.0.bulk, link).await
    }

    async fn reported_links(&self, limit: usize) -> StoreResult<Vec<LinkKey>> {
        reports::links(&self.0.bulk, limit).await
    }

    async fn count_reported_links(&self, most: usize) -> StoreResult<usize> {
        let sql = "SELECT count(*) FROM (SELECT DISTINCT domain, code FROM reports LIMIT $1) AS it";
        self.0.writes.query_one(sql, &[&clamped(most)]).await?.number(0)
    }

    async fn remove_report(&self, id: ReportId) -> StoreResult<Option<LinkKey>> {
        reports::remove(&self.0.writes, id).await
    }

    async fn remove_reports_of(&self, link: &LinkKey) -> StoreResult<()> {
        reports::remove_all_of(&self.0.writes, link).await
    }

    async fn add_strike(&self, user: UserId, strike: &Strike, most: usize) -> StoreResult<()> {
        let db = self.accounts().await?;
        strikes::add(&db, user, strike, most).await?;
        db.commit().await
    }

    async fn strikes(
        &self,
        user: Option<UserId>,
        since: Timestamp,
    ) -> StoreResult<Vec<(UserId, Strike)>> {
        match user {
            Some(user) => strikes::of(&self.0.lookups, user, since).await,
            None => strikes::of_all(&self.0.bulk, since).await,
        }
    }

    async fn remove_strikes(&self, user: UserId, subject: Option<&str>) -> StoreResult<()> {
        let db = self.accounts().await?;
        strikes::remove(&db, user, subject).await?;
        db.commit().await
    }

    async fn set_suspension(&self, user: UserId, since: Option<Timestamp>) -> StoreResult<Write> {
        let sql = "UPDATE users
                   SET suspended = CASE WHEN $2::bigint IS NOT NULL THEN coalesce(suspended, $2) END
                   WHERE id = $1 AND role = 'member' AND NOT retired";
        let db = self.accounts().await?;
        let set =
            db.execute(sql, &[&user.to_bytes(), &since.map(Timestamp::as_microsecond)]).await?;
        commit(Write::applied_if(set == 1), db).await
    }

    async fn checkpoint(&self, name: &str) -> StoreResult<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM checkpoints WHERE name = $1";
        self.0.bulk.query_opt(sql, &[&name]).await?.map(|row| row.at(0)).transpose()
    }

    async fn save_checkpoint(&self, name: &str, bytes: Vec<u8>) -> StoreResult<()> {
        let sql = "INSERT INTO checkpoints VALUES ($1, $2)
                   ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes";
        self.0.bulk.execute(sql, &[&name, &bytes]).await.map(drop)
    }

    async fn prune_checkpoints(&self, prefix: &str, kept: &[String]) -> StoreResult<()> {
        let sql = "SELECT name FROM checkpoints WHERE starts_with(name, $1) AND name <> ALL($2)";
        // Looking first lets a server start while writes are failing.
        for row in self.0.bulk.query(sql, &[&prefix, &kept]).await? {
            let name: &str = row.at(0)?;
            self.0.bulk.execute("DELETE FROM checkpoints WHERE name = $1", &[&name]).await?;
        }
        Ok(())
    }
}

fn entry(row: &Row) -> StoreResult<BlocklistEntry> {
    Ok(BlocklistEntry {
        id: EntryId::from_bytes(row.bytes(0)?),
        pattern: Pattern::from_stored(row.at(1)?),
        note: row.at::<Option<String>>(2)?.map(Label::from_stored),
        added_by: UserId::from_bytes(row.bytes(3)?),
        created_at: row.time(4)?,
    })
}
