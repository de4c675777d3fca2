//! Against a real ClickHouse.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod connecting;
mod copying;
mod country_days;
mod erasing;
mod like_the_others;
mod reports;
mod upgrade;
mod writers;

use std::sync::Arc;

use hopwell_clickhouse::{ClickHouse, testing::Scratch};
use hopwell_core::{
    Dimension, LinkRef,
    ports::{Analytics, Ports},
    tally::{Minute, Scope, Tally, TallyQuery},
};
use hopwell_testkit::engines;
use tempfile::TempDir;

hopwell_testkit::analytics_suite!(analytics);

async fn analytics() -> (Scratch, Arc<dyn Analytics>) {
    let (scratch, store) = empty();
    (scratch, Arc::new(store))
}

fn empty() -> (Scratch, ClickHouse) {
    let scratch = Scratch::on(&engines::url("clickhouse")).unwrap();
    let store = ClickHouse::new(scratch.url());
    (scratch, store)
}

fn open(url: &str) -> ClickHouse {
    ClickHouse::new(&url.parse().unwrap())
}

fn sqlite() -> (TempDir, Ports) {
    let dir = tempfile::tempdir().unwrap();
    let ports = hopwell_sqlite::open(dir.path()).unwrap();
    (dir, ports)
}

async fn tally(store: &dyn Analytics, link: &LinkRef, edges: &[Minute]) -> Tally {
    let (links, edges) = (vec![link.id], edges.to_vec());
    store
        .tally(TallyQuery {
            scope: Scope::Links(links),
            edges,
            filters: vec![],
            dimensions: &Dimension::ALL,
            max_rows: 9,
        })
        .await
        .unwrap()
}
