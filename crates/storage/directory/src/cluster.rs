use std::time::Duration;

use async_trait::async_trait;
use hopwell_core::{
    NodeId,
    ports::{Generations, Leases, StoreResult, Write},
};

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

/// SQLite serves one node only, so it has no table of nodes.
const NO_OTHER_NODES: &str = "SELECT 0";

const NOTE_OLDEST_WRITE: &str = "
    WITH departed AS (
        DELETE FROM nodes WHERE id = ANY(ARRAY(
            SELECT id FROM nodes WHERE lapses_at < now() AND id <> $1 FOR UPDATE SKIP LOCKED
        ))
    )
    INSERT INTO nodes VALUES (
        $1, now() - $2::bigint * interval '1 us', now() + $3::bigint * interval '1 us'
    )
    ON CONFLICT (id) DO UPDATE SET settled_at = excluded.settled_at, lapses_at = excluded.lapses_at";

const OLDEST_WRITE: &str = "
    SELECT greatest(extract(epoch FROM now() - min(settled_at)) * 1000000, 0)::bigint
    FROM nodes WHERE lapses_at > now()";

#[async_trait]
impl Leases for SqlDirectory {
    async fn hold_lease(&self, name: &str, node: NodeId, lifetime: Duration) -> StoreResult<Write> {
        // The store's clock is read again after any wait for the row.
        let hold = |seconds| {
            let now = format!("CAST({seconds} * 1000000 AS BIGINT)");
            format!(
                "INSERT INTO leases VALUES ($1, $2, {now} + $3)
                 ON CONFLICT (name) DO UPDATE SET node = $2, ends_at = excluded.ends_at
                 WHERE leases.node = $2 OR leases.ends_at <= {now}"
            )
        };
        let hold = guard(hold("unixepoch('subsec')"), &[&name, &node, &lifetime])
            .on_postgres(hold("extract(epoch FROM clock_timestamp())"));
        self.write_if(None, [hold]).await
    }

    async fn note_oldest_write(
        &self,
        node: NodeId,
        age: Duration,
        lifetime: Duration,
    ) -> StoreResult<()> {
        let note = sql(NO_OTHER_NODES, &[&node, &age, &lifetime]).on_postgres(NOTE_OLDEST_WRITE);
        self.write(None, [note]).await
    }

    async fn oldest_write(&self) -> StoreResult<Duration> {
        self.one(Lane::Lookup, sql(NO_OTHER_NODES, &[]).on_postgres(OLDEST_WRITE), Row::take).await
    }

    async fn generations(&self) -> StoreResult<Generations> {
        let read = |row: &mut Row| {
            Ok(Generations { domains: row.take()?, lists: row.take()?, webhooks: row.take()? })
        };
        self.one(Lane::Poll, sql("SELECT sites, lists, webhooks FROM editions", &[]), read).await
    }
}
