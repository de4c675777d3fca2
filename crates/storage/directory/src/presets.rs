use async_trait::async_trait;
use hopwell_core::{
    OwnerId,
    ports::{Presets, StoreResult, Write},
};

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

#[async_trait]
impl Presets for SqlDirectory {
    async fn presets(&self, owner: OwnerId, kind: &str) -> StoreResult<Vec<(String, String)>> {
        let query = "SELECT name, value FROM presets WHERE owner = $1 AND kind = $2 ORDER BY name";
        self.all(Lane::Bulk, sql(query, &[&owner, &kind]), |row| Ok((row.take()?, row.take()?)))
            .await
    }

    async fn preset(&self, owner: OwnerId, kind: &str, name: &str) -> StoreResult<Option<String>> {
        let query = "SELECT value FROM presets WHERE owner = $1 AND kind = $2 AND name = $3";
        self.first(Lane::Lookup, sql(query, &[&owner, &kind, &name]), Row::take).await
    }

    async fn put_preset(
        &self,
        owner: OwnerId,
        kind: &str,
        name: &str,
        value: &str,
        max: usize,
    ) -> StoreResult<Write> {
        let has_room = "SELECT 1 WHERE
                        (SELECT count(*) FROM presets WHERE owner = $1 AND kind = $2 AND name <> $3) < $4";
        let upsert = "INSERT INTO presets VALUES ($1, $2, $3, $4)
                      ON CONFLICT (owner, kind, name) DO UPDATE SET value = excluded.value";
        let steps = [
            guard(has_room, &[&owner, &kind, &name, &max]),
            sql(upsert, &[&owner, &kind, &name, &value]),
        ];
        self.write_if(Some("presets"), steps).await
    }

    async fn remove_preset(&self, owner: OwnerId, kind: &str, name: &str) -> StoreResult<Write> {
        let remove = "DELETE FROM presets WHERE owner = $1 AND kind = $2 AND name = $3";
        self.write_if(None, [guard(remove, &[&owner, &kind, &name])]).await
    }
}
