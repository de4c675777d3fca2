use async_trait::async_trait;
use hopwell_core::{
    AbuseReport, BlocklistEntry, EntryId, Label, LinkKey, Offence, Pattern, ReportId, Strike,
    UserId,
    ports::{Moderation, ReportLimits, StoreResult, Write},
};
use jiff::Timestamp;
use rusqlite::{Result, Row, params};

use super::{SqliteDirectory, reports};
use crate::columns::{Statements, damaged, text, timestamp, to_json};

const ABOVE_ALL_IDS: [u8; 16] = [0xFF; 16];

#[async_trait]
impl Moderation for SqliteDirectory {
    async fn add_entry(&self, new: &BlocklistEntry) -> StoreResult<BlocklistEntry> {
        let BlocklistEntry { id, pattern, note, added_by, created_at } = new.clone();
        let add = self.0.write(move |db| {
            let (note, at) = (note.as_ref().map(Label::as_str), created_at.as_microsecond());
            let row = params![id.to_bytes(), pattern.key(), note, added_by.to_bytes(), at];
            db.run("INSERT OR IGNORE INTO blocklist VALUES (?, ?, ?, ?, ?)", row)?;
            db.query_one("SELECT * FROM blocklist WHERE pattern = ?", [pattern.key()], entry)
        });
        add.await
    }

    async fn entries(
        &self,
        below: Option<EntryId>,
        limit: usize,
    ) -> StoreResult<Vec<BlocklistEntry>> {
        let sql = "SELECT * FROM blocklist WHERE id < ? ORDER BY id DESC LIMIT ?";
        let below = below.map_or(ABOVE_ALL_IDS, EntryId::to_bytes);
        self.0.queries.read(move |db| db.all(sql, (below, limit), entry)).await
    }

    async fn remove_entry(&self, id: EntryId) -> StoreResult<Write> {
        let sql = "DELETE FROM blocklist WHERE id = ?";
        self.0.write(move |db| Ok(Write::applied_if(db.run(sql, [id.to_bytes()])? == 1))).await
    }

    async fn add_report(&self, report: &AbuseReport, limits: ReportLimits) -> StoreResult<Write> {
        let report = report.clone();
        self.0.write(move |db| reports::add(db, &report, limits)).await
    }

    async fn reports(
        &self,
        below: Option<ReportId>,
        limit: usize,
    ) -> StoreResult<Vec<AbuseReport>> {
        let below = below.map_or(ABOVE_ALL_IDS, ReportId::to_bytes);
        self.0.queries.read(move |db| reports::below(db, below, limit)).await
    }

    async fn reports_of(&self, link: &LinkKey) -> StoreResult<Vec<AbuseReport>> {
        let link = link.clone();
        self.0.queries.read(move |db| reports::of(db, &link)).await
    }

    async fn reported_links(&self, limit: usize) -> StoreResult<Vec<LinkKey>> {
        self.0.queries.read(move |db| reports::links(db, limit)).await
    }

    async fn count_reported_links(&self, most: usize) -> StoreResult<usize> {
        let sql = "SELECT count(*) FROM (SELECT DISTINCT domain, code FROM reports LIMIT ?)";
        self.0.lookups.read(move |db| db.query_one(sql, [most], |row| row.get(0))).await
    }

    async fn remove_report(&self, id: ReportId) -> StoreResult<Option<LinkKey>> {
        self.0.write(move |db| reports::remove(db, id)).await
    }

    async fn remove_reports_of(&self, link: &LinkKey) -> StoreResult<()> {
        let link = link.clone();
        self.0.write(move |db| reports::remove_all_of(db, &link)).await
    }

    async fn add_strike(&self, user: UserId, strike: &Strike, most: usize) -> StoreResult<()> {
        let (user, Strike { offence, subject, at }) = (user.to_bytes(), strike.clone());
        let add = self.0.write(move |db| {
            db.run(
                "REPLACE INTO strikes SELECT id, ?, ?, ? FROM users WHERE id = ?",
                params![offence.name(), subject, at.as_microsecond(), user],
            )?;
            db.run(
                "DELETE FROM strikes WHERE rowid IN (SELECT rowid FROM strikes
                 WHERE user = ? AND offence = ? ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ?)",
                params![user, offence.name(), most],
            )
        });
        add.await.map(drop)
    }

    async fn strikes(
        &self,
        user: Option<UserId>,
        since: Timestamp,
    ) -> StoreResult<Vec<(UserId, Strike)>> {
        let of_one = "SELECT * FROM strikes WHERE user = ? AND at > ? ORDER BY at DESC, rowid DESC";
        let of_all = "SELECT * FROM strikes WHERE at > ? ORDER BY at DESC, rowid DESC";
        let since = since.as_microsecond();
        match user.map(UserId::to_bytes) {
            Some(user) => {
                self.0.lookups.read(move |db| db.all(of_one, (user, since), strike)).await
            }
            None => self.0.queries.read(move |db| db.all(of_all, [since], strike)).await,
        }
    }

    async fn remove_strikes(&self, user: UserId, subject: Option<&str>) -> StoreResult<()> {
        let sql = "DELETE FROM strikes WHERE user = ? AND subject = coalesce(?, subject)";
        let values = (user.to_bytes(), subject.map(str::to_owned));
        self.0.write(move |db| db.run(sql, values).map(drop)).await
    }

    async fn set_suspension(&self, user: UserId, since: Option<Timestamp>) -> StoreResult<Write> {
        let sql = "UPDATE users SET suspended = iif(?1 IS NULL, NULL, coalesce(suspended, ?1))
                   WHERE id = ?2 AND role = 'member' AND NOT retired";
        let values = (since.map(Timestamp::as_microsecond), user.to_bytes());
        self.0.write(move |db| Ok(Write::applied_if(db.run(sql, values)? == 1))).await
    }

    async fn checkpoint(&self, name: &str) -> StoreResult<Option<Vec<u8>>> {
        let (sql, name) = ("SELECT bytes FROM checkpoints WHERE name = ?", name.to_owned());
        self.0.queries.read(move |db| db.first(sql, [name], |row| row.get(0))).await
    }

    async fn save_checkpoint(&self, name: &str, bytes: Vec<u8>) -> StoreResult<()> {
        let (sql, name) = ("REPLACE INTO checkpoints VALUES (?, ?)", name.to_owned());
        self.0.write(move |db| db.run(sql, (name, bytes)).map(drop)).await
    }

    async fn prune_checkpoints(&self, prefix: &str, kept: &[String]) -> StoreResult<()> {
        let sql = "SELECT name FROM checkpoints WHERE substr(name, 1, length(?1)) = ?1
                   AND name NOT IN (SELECT value FROM json_each(?2))";
        let (prefix, kept) = (prefix.to_owned(), kept.to_vec());
        // Looking first keeps a start from taking the write lock.
        let unwanted = self
            .0
            .queries
            .read(move |db| db.all(sql, (prefix, to_json(&kept)?), |row| row.get::<_, String>(0)));
        for name in unwanted.await? {
            self.0.write(|db| db.run("DELETE FROM checkpoints WHERE name = ?", [name])).await?;
        }
        Ok(())
    }
}

fn entry(row: &Row) -> Result<BlocklistEntry> {
    Ok(BlocklistEntry {
        id: EntryId::from_bytes(row.get(0)?),
        pattern: Pattern::from_stored(row.get(1)?),
        note: row.get::<_, Option<String>>(2)?.map(Label::from_stored),
        added_by: UserId::from_bytes(row.get(3)?),
        created_at: timestamp(row.get(4)?)?,
    })
}

fn strike(row: &Row) -> Result<(UserId, Strike)> {
    let name = text(row, 1)?;
    let offence = Offence::ALL.into_iter().find(|offence| offence.name() == name);
    let offence = offence.ok_or_else(|| damaged("a strike has an unknown offence"))?;
    let strike = Strike { offence, subject: row.get(2)?, at: timestamp(row.get(3)?)? };
    Ok((UserId::from_bytes(row.get(0)?), strike))
}
