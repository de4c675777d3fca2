//! The journal in a data directory.

mod triggers;

use async_trait::async_trait;
use hopwell_core::{mint::LengthPolicy, ports::StoreResult};
use hopwell_sqlite::transfer::Source;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, params};

use crate::journal::{Journal, JournalEntry, Key, PAUSE_LIFETIME, SourceState};

pub(crate) struct SqliteJournal(pub Source);

impl SqliteJournal {
    /// Runs a statement on `move_state`, and returns whether it changed the row.
    async fn update(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
    ) -> StoreResult<bool> {
        Ok(self.0.write(move |db| db.execute(sql, values)).await? == 1)
    }
}

#[async_trait]
impl Journal for SqliteJournal {
    async fn state(&self) -> StoreResult<Option<SourceState>> {
        let read = self.0.read(|db| {
            if !triggers::are_installed(db)? {
                return Ok(None);
            }
            let state = db.query_one("SELECT plan, moved_at FROM move_state", [], |row| {
                let moved_at = row.get::<_, Option<i64>>(1)?;
                let moved_at = moved_at.map(|at| Timestamp::from_second(at).unwrap_or_default());
                Ok(SourceState { plan: row.get(0)?, moved_at })
            });
            state.optional()
        });
        read.await
    }

    async fn install(&self, plan: &str) -> StoreResult<()> {
        let sql = "INSERT INTO move_state (only, plan) VALUES (1, ?1)
                   ON CONFLICT DO UPDATE SET plan = ?1";
        let plan = plan.to_owned();
        let install =
            move |db: &Connection| triggers::install(db).and_then(|()| db.execute(sql, [plan]));
        self.0.write(install).await.map(drop)
    }

    async fn save(&self, plan: &str) -> StoreResult<()> {
        self.update("UPDATE move_state SET plan = ?", [plan.to_owned()]).await.map(drop)
    }

    async fn estimate(&self) -> StoreResult<Option<u64>> {
        self.0.read(|db| db.query_one("SELECT max(row) FROM links", [], |row| row.get(0))).await
    }

    async fn entries(&self, kind: u8, after: &Key, limit: usize) -> StoreResult<Vec<JournalEntry>> {
        let sql = "SELECT scope, name, changes FROM move_journal
                   WHERE kind = ? AND (scope, name) > (?, ?) ORDER BY scope, name LIMIT ?";
        let Key { scope, name } = after.clone();
        let read = self.0.read(move |db| {
            let mut select = db.prepare_cached(sql)?;
            let entries = select.query_map(params![kind, scope, name, limit], |row| {
                let key = Key { scope: row.get(0)?, name: row.get(1)? };
                Ok(JournalEntry { key, changes: row.get(2)? })
            });
            entries?.collect()
        });
        read.await
    }

    async fn has(&self, kind: u8, keys: &[Key]) -> StoreResult<Vec<bool>> {
        let sql = "SELECT 1 FROM move_journal WHERE kind = ? AND scope = ? AND name = ?";
        let keys = keys.to_vec();
        let read = self.0.read(move |db| {
            let _snapshot = db.unchecked_transaction()?;
            let mut select = db.prepare_cached(sql)?;
            keys.iter().map(|it| select.exists(params![kind, it.scope, it.name])).collect()
        });
        read.await
    }

    async fn add(&self, kind: u8, keys: &[Key]) -> StoreResult<()> {
        let sql = "INSERT OR IGNORE INTO move_journal (kind, scope, name) VALUES (?, ?, ?)";
        let keys = keys.to_vec();
        let add = self.0.write(move |db| {
            let mut insert = db.prepare_cached(sql)?;
            keys.iter().try_for_each(|it| insert.execute((kind, &it.scope, &it.name)).map(drop))
        });
        add.await
    }

    async fn clear(&self, kind: u8, entries: &[JournalEntry]) -> StoreResult<()> {
        let sql = "DELETE FROM move_journal WHERE (kind, scope, name, changes) = (?, ?, ?, ?)";
        let entries = entries.to_vec();
        let clear = self.0.write(move |db| {
            let mut delete = db.prepare_cached(sql)?;
            entries.iter().try_for_each(|JournalEntry { key, changes }| {
                delete.execute(params![kind, key.scope, key.name, changes]).map(drop)
            })
        });
        clear.await
    }

    async fn pause(&self) -> StoreResult<()> {
        let sql = "UPDATE move_state SET paused_until = unixepoch('subsec') + ?";
        self.update(sql, [PAUSE_LIFETIME.as_secs()]).await.map(drop)
    }

    async fn renew_pause(&self) -> StoreResult<bool> {
        let sql = "UPDATE move_state SET paused_until = unixepoch('subsec') + ?
                   WHERE paused_until > unixepoch('subsec')";
        self.update(sql, [PAUSE_LIFETIME.as_secs()]).await
    }

    async fn resume(&self) -> StoreResult<()> {
        self.update("UPDATE move_state SET paused_until = 0", []).await.map(drop)
    }

    async fn finalize(&self) -> StoreResult<bool> {
        let sql = "UPDATE move_state SET moved_at = coalesce(moved_at, unixepoch())
                   WHERE moved_at IS NOT NULL OR paused_until > unixepoch('subsec')
                     AND NOT EXISTS (SELECT 1 FROM move_journal)";
        let finalize = self.0.write(move |db| {
            let is_final = db.execute(sql, [])? == 1;
            if is_final {
                // No server will run here again to delete these keys when their day is over.
                db.execute("DELETE FROM visitor_keys", [])?;
            }
            Ok(is_final)
        });
        finalize.await
    }

    async fn remove(&self, skip: u64) -> StoreResult<()> {
        let raise_mark = "UPDATE high_water_mark
                          SET mark = max(mark, coalesce((SELECT floor FROM issuance), 0)) + ?";
        // The first server that uses an external id coordinator advances it past this floor.
        let raise_floor = "INSERT INTO issuance SELECT 1, mark, ? FROM high_water_mark WHERE TRUE
                           ON CONFLICT DO UPDATE SET floor = excluded.floor";
        let remove = self.0.write(move |db| {
            if skip > 0 {
                db.execute(raise_mark, [skip])?;
                db.execute(raise_floor, [LengthPolicy::MIN_LENGTHS.end()])?;
            }
            triggers::remove(db)
        });
        remove.await
    }
}
