use async_trait::async_trait;
use hopwell_core::ports::{Issuance, Secrets, StoreError, StoreResult, VisitorKey, Write};

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
    missing_row,
};

#[async_trait]
impl Secrets for SqlDirectory {
    async fn secret(&self, name: &str, candidate: [u8; 16]) -> StoreResult<[u8; 16]> {
        let select = || sql("SELECT value FROM secrets WHERE name = $1", &[&name]);
        // Reading first lets a server start, and redirect, while writes are failing.
        if let Some(secret) = self.first(Lane::Lookup, select(), Row::take).await? {
            return Ok(secret);
        }
        let add =
            sql("INSERT INTO secrets VALUES ($1, $2) ON CONFLICT DO NOTHING", &[&name, &candidate]);
        self.write_and_read(None, [add, select()], Row::take).await?.pop().ok_or_else(missing_row)
    }

    async fn visitor_keys(&self, candidates: Vec<VisitorKey>) -> StoreResult<Vec<VisitorKey>> {
        let select = || sql("SELECT day, value FROM visitor_keys ORDER BY day", &[]);
        let is_wanted = |key: &VisitorKey| candidates.iter().any(|it| it.day == key.day);
        // Reading first keeps an idle server from taking the write lock.
        let stored = self.all(Lane::Lookup, select(), visitor_key).await?;
        let (kept, old): (Vec<_>, Vec<_>) = stored.into_iter().partition(is_wanted);
        if old.is_empty() && kept.len() == candidates.len() {
            return Ok(kept);
        }
        let remove = |key: &VisitorKey| sql("DELETE FROM visitor_keys WHERE day = $1", &[&key.day]);
        let add = |VisitorKey { day, value }: &_| {
            sql("INSERT INTO visitor_keys VALUES ($1, $2) ON CONFLICT DO NOTHING", &[day, value])
        };
        let steps = old.iter().map(remove).chain(candidates.iter().map(add)).chain([select()]);
        let steps = Vec::from_iter(steps);
        let mut keys = self.write_and_read(Some("visitor keys"), steps, visitor_key).await?;
        if !old.is_empty() {
            self.0.scrub("visitor_keys").await?;
        }
        keys.retain(is_wanted);
        Ok(keys)
    }

    async fn issuance(&self) -> StoreResult<Option<Issuance>> {
        let query = sql("SELECT floor, shortest_length FROM issuance", &[]);
        let read =
            |row: &mut Row| Ok(Issuance { floor: row.take()?, shortest_length: row.take()? });
        self.first(Lane::Lookup, query, read).await
    }

    async fn record_issuance(&self, first: u64, issuance: Issuance) -> StoreResult<Write> {
        let Issuance { floor, shortest_length } = issuance;
        if i64::try_from(floor).is_err() {
            return Err(StoreError::Damaged("an id is too large to store".into()));
        }
        let raise = r#"
            INSERT INTO issuance VALUES (1, $1, $2) ON CONFLICT ("only") DO UPDATE
            SET floor = $1, shortest_length =
                CASE WHEN issuance.shortest_length < $2 THEN issuance.shortest_length ELSE $2 END
            WHERE issuance.floor <= $3"#;
        self.write_if(None, [guard(raise, &[&floor, &shortest_length, &first])]).await
    }
}

fn visitor_key(row: &mut Row) -> StoreResult<VisitorKey> {
    Ok(VisitorKey { day: row.take()?, value: row.take()? })
}
