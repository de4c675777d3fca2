use async_trait::async_trait;
use hopwell_core::{mint::LengthPolicy, ports::StoreResult};
use hopwell_sqlite::transfer::Source;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::triggers;
use crate::journal::{Departure, Journal, Name, Note, PAUSE_LIFETIME};

pub(crate) struct SqliteJournal(pub Source);

impl SqliteJournal {
    /// Says whether the state has changed.
    async fn update(&self, sql: &'static str, seconds: Option<u64>) -> StoreResult<bool> {
        Ok(self.0.write(move |db| db.execute(sql, rusqlite::params_from_iter(seconds))).await? == 1)
    }
}

#[async_trait]
impl Journal for SqliteJournal {
    async fn departure(&self) -> StoreResult<Option<Departure>> {
        let read = self.0.read(|db| {
            if !triggers::are_installed(db)? {
                return Ok(None);
            }
            let state = db.query_one("SELECT plan, moved_at FROM move_state", [], |row| {
                let moved_at = row.get::<_, Option<i64>>(1)?;
                let moved_at = moved_at.map(|at| Timestamp::from_second(at).unwrap_or_default());
                Ok(Departure { plan: row.get(0)?, moved_at })
            });
            state.optional()
        });
        read.await
    }

    async fn install(&self, plan: &str) -> StoreResult<()> {
        let sql = "INSERT INTO move_state (only, plan) VALUES (1, ?1)
                   ON CONFLICT DO UPDATE SET plan = ?1";
        let plan = plan.to_owned();
        self.0
            .write(move |db| triggers::install(db).and_then(|()| db.execute(sql, [plan])))
            .await?;
        Ok(())
    }

    async fn save(&self, plan: &str) -> StoreResult<()> {
        let plan = plan.to_owned();
        self.0.write(move |db| db.execute("UPDATE move_state SET plan = ?", [plan]).map(drop)).await
    }

    async fn estimate(&self) -> StoreResult<Option<u64>> {
        self.0.read(|db| db.query_one("SELECT max(row) FROM links", [], |row| row.get(0))).await
    }

    async fn notes(&self, kind: u8, after: &Name, limit: usize) -> StoreResult<Vec<Note>> {
        let sql = "SELECT scope, name, changes FROM move_journal
                   WHERE kind = ? AND (scope, name) > (?, ?) ORDER BY scope, name LIMIT ?";
        let Name { scope, name } = after.clone();
        let read = self.0.read(move |db| {
            let mut select = db.prepare_cached(sql)?;
            let notes = select.query_map(params![kind, scope, name, limit], |row| {
                let name = Name { scope: row.get(0)?, name: row.get(1)? };
                Ok(Note { name, changes: row.get(2)? })
            });
            notes?.collect()
        });
        read.await
    }

    async fn has(&self, kind: u8, names: &[Name]) -> StoreResult<Vec<bool>> {
        let sql = "SELECT 1 FROM move_journal WHERE kind = ? AND scope = ? AND name = ?";
        let names = names.to_vec();
        let read = self.0.read(move |db| {
            let _snapshot = db.unchecked_transaction()?;
            let mut select = db.prepare_cached(sql)?;
            names.iter().map(|it| select.exists(params![kind, it.scope, it.name])).collect()
        });
        read.await
    }

    async fn add(&self, kind: u8, names: &[Name]) -> StoreResult<()> {
        let sql = "INSERT OR IGNORE INTO move_journal (kind, scope, name) VALUES (?, ?, ?)";
        let names = names.to_vec();
        let add = self.0.write(move |db| {
            let mut insert = db.prepare_cached(sql)?;
            names
                .iter()
                .try_for_each(|it| insert.execute(params![kind, it.scope, it.name]).map(drop))
        });
        add.await
    }

    async fn clear(&self, kind: u8, notes: &[Note]) -> StoreResult<()> {
        let sql = "DELETE FROM move_journal WHERE (kind, scope, name, changes) = (?, ?, ?, ?)";
        let notes = notes.to_vec();
        let clear = self.0.write(move |db| {
            let mut delete = db.prepare_cached(sql)?;
            notes.iter().try_for_each(|Note { name, changes }| {
                delete.execute(params![kind, name.scope, name.name, changes]).map(drop)
            })
        });
        clear.await
    }

    async fn pause(&self) -> StoreResult<()> {
        let sql = "UPDATE move_state SET paused_until = unixepoch('subsec') + ?";
        self.update(sql, Some(PAUSE_LIFETIME.as_secs())).await.map(drop)
    }

    async fn prolong(&self) -> StoreResult<bool> {
        let sql = "UPDATE move_state SET paused_until = unixepoch('subsec') + ?
                   WHERE paused_until > unixepoch('subsec')";
        self.update(sql, Some(PAUSE_LIFETIME.as_secs())).await
    }

    async fn resume(&self) -> StoreResult<()> {
        self.update("UPDATE move_state SET paused_until = 0", None).await.map(drop)
    }

    async fn seal(&self) -> StoreResult<bool> {
        let sql = "UPDATE move_state SET moved_at = coalesce(moved_at, unixepoch())
                   WHERE moved_at IS NOT NULL OR paused_until > unixepoch('subsec')
                     AND NOT EXISTS (SELECT 1 FROM move_journal)";
        let seal = self.0.write(move |db| {
            let is_sealed = db.execute(sql, [])? == 1;
            if is_sealed {
                // No server will run here again to destroy them when their day is over.
                db.execute("DELETE FROM visitor_keys", [])?;
            }
            Ok(is_sealed)
        });
        seal.await
    }

    async fn remove(&self, skip: u64) -> StoreResult<()> {
        let raise_mark = "UPDATE high_water_mark
                          SET mark = max(mark, coalesce((SELECT floor FROM issuance), 0)) + ?";
        // Another coordinator is moved past the floor by the first server that uses it.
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
