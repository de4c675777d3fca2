use std::sync::Arc;

use hopwell_core::ports::{Analytics, Directory, IdCoordinator, LinkStore, Ports};
use hopwell_sqlite::transfer::Source;
use hopwell_testkit::suites::{records::Recorded, search::Indexed};
use tempfile::TempDir;

hopwell_testkit::link_store_suite!(links);
hopwell_testkit::records_suite!(records);
hopwell_testkit::search_suite!(indexed);
hopwell_testkit::directory_suite!(directory);
hopwell_testkit::id_coordinator_suite!(ids);
hopwell_testkit::analytics_suite!(analytics);

fn empty<T>(port: impl FnOnce(Ports) -> T) -> (TempDir, T) {
    let dir = tempfile::tempdir().expect("a scratch directory");
    let ports = hopwell_sqlite::open(dir.path()).expect("an empty directory opens");
    (dir, port(ports))
}

async fn links() -> (TempDir, Arc<dyn LinkStore>) {
    empty(|ports| ports.links)
}

async fn records() -> (TempDir, Box<Recorded>) {
    let (dir, links) = empty(|ports| ports.links);
    let records = Source::open(dir.path()).expect("the directory opens again").records();
    (dir, Box::new((links, records)))
}

async fn indexed() -> (TempDir, Box<Indexed>) {
    empty(|ports| Box::new((ports.links, ports.search)))
}

async fn directory() -> (TempDir, Arc<dyn Directory>) {
    empty(|ports| ports.directory)
}

async fn ids() -> (TempDir, Arc<dyn IdCoordinator>) {
    empty(|ports| ports.ids)
}

async fn analytics() -> (TempDir, Arc<dyn Analytics>) {
    empty(|ports| ports.analytics)
}
