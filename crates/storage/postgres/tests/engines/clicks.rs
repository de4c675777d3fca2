//! Click analytics on PostgreSQL.

mod copying;
mod labels;
mod like_sqlite;
mod nodes;

use std::sync::Arc;

use hopwell_core::{
    LinkRef,
    ports::{Analytics, Ports},
};
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_postgres::pool::{Columns, Pool, testing::Scratch};
use hopwell_testkit::{Traffic, engines};
use tempfile::TempDir;

hopwell_testkit::analytics_suite!(analytics);

async fn analytics() -> (Scratch, Arc<dyn Analytics>) {
    let database = Database::new().await;
    let node = database.node().await;
    (database.scratch, node)
}

struct Database {
    scratch: Scratch,
    pool: Pool,
}

impl Database {
    async fn new() -> Self {
        let scratch = Scratch::on(&engines::url("postgres")).await.expect("a scratch database");
        let pool = Pool::primary(scratch.url(), 2).expect("a pool");
        Self { scratch, pool: pool.with_deadline(std::time::Duration::from_secs(60)) }
    }

    async fn node(&self) -> Arc<PostgresClicks> {
        Arc::new(PostgresClicks::connect(self.scratch.url()).await.expect("the database opens"))
    }

    async fn execute(&self, sql: &str) -> u64 {
        self.pool.execute(sql, &[]).await.expect("the statement runs")
    }

    async fn count(&self, rows: &str) -> i64 {
        let row = self.pool.query_one(&format!("SELECT count(*) FROM {rows}"), &[]).await;
        row.and_then(|row| row.at(0)).expect("the rows can be counted")
    }
}

fn sqlite() -> (TempDir, Ports) {
    let dir = tempfile::tempdir().expect("a scratch directory");
    let ports = hopwell_sqlite::open(dir.path()).expect("an empty directory opens");
    (dir, ports)
}

async fn people(analytics: &dyn Analytics, link: &LinkRef) -> u64 {
    analytics.lifetime_totals(&[link.id]).await.expect("the totals")[0].people
}
