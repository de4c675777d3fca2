use std::sync::Arc;

use hopwell_core::ports::{Directory, IdCoordinator, LinkStore};
use hopwell_postgres::Postgres;
use hopwell_postgres::pool::testing::Scratch;
use hopwell_testkit::suites::{change_feed::Fed, records::Recorded, search::Indexed};

use crate::support;

hopwell_testkit::link_store_suite!(links);
hopwell_testkit::change_feed_suite!(fed);
hopwell_testkit::records_suite!(recorded);
hopwell_testkit::search_suite!(indexed);
hopwell_testkit::directory_suite!(directory);
hopwell_testkit::id_coordinator_suite!(ids);

async fn empty<T>(port: impl FnOnce(&Postgres) -> T) -> (Scratch, T) {
    let (scratch, node) = support::empty().await;
    (scratch, port(&node))
}

async fn links() -> (Scratch, Arc<dyn LinkStore>) {
    empty(Postgres::links).await
}

async fn fed() -> (Scratch, Box<Fed>) {
    empty(|node| Box::new((node.links(), node.changes()))).await
}

async fn recorded() -> (Scratch, Box<Recorded>) {
    empty(|node| Box::new((node.links(), node.records()))).await
}

async fn indexed() -> (Scratch, Box<Indexed>) {
    empty(|node| Box::new((node.links(), node.search()))).await
}

async fn directory() -> (Scratch, Arc<dyn Directory>) {
    empty(Postgres::directory).await
}

async fn ids() -> (Scratch, Arc<dyn IdCoordinator>) {
    empty(Postgres::ids).await
}
