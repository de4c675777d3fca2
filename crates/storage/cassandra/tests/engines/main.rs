//! Against a real server: `cargo xtask engines up cassandra`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod clocks;
mod connecting;
mod crashes;
mod feed;
mod large_lists;
mod lost_replies;
mod races;
mod rig;
mod saboteur;

use std::sync::Arc;

use hopwell_core::ports::LinkStore;
use hopwell_testkit::suites::{change_feed::Fed, records::Recorded};
use rig::Rig;

hopwell_testkit::link_store_suite!(links);
hopwell_testkit::change_feed_suite!(fed);
hopwell_testkit::records_suite!(recorded);

async fn links() -> (Rig, Arc<dyn LinkStore>) {
    let rig = Rig::new().await;
    let links = rig.links.clone();
    (rig, links)
}

async fn fed() -> (Rig, Box<Fed>) {
    let rig = Rig::new().await;
    let ports = (rig.node.links(), rig.node.changes());
    (rig, Box::new(ports))
}

async fn recorded() -> (Rig, Box<Recorded>) {
    let rig = Rig::new().await;
    let ports = (rig.node.links(), rig.node.records());
    (rig, Box::new(ports))
}
