//! Hopwell's link store on Cassandra.
//!
//! One lightweight transaction on `links` decides each write. The lists and the change feed are
//! updated afterwards. An [intent](intents), recorded beforehand, lets another node finish those
//! updates after a crash. Nothing here reads the local wall clock.
//!
//! This crate is internal: its interface may change in any release.

mod clock;
mod connect;
mod db;
mod feed;
mod idempotency;
mod intents;
mod keyspace;
mod limits;
mod links;
mod lists;
mod ownership;
mod records;
mod schema;
mod search_queue;
mod store;
pub mod testing;
mod url;

use std::sync::Arc;

pub use connect::ConnectError;
use hopwell_core::ports::{ChangeFeed, LinkStore, Records, SearchIndex};
use store::Store;
pub use url::CassandraUrl;

#[derive(Clone)]
pub struct Cassandra(Arc<Store>);

impl Cassandra {
    /// Creates the keyspace and its tables if they are missing.
    pub async fn connect(url: &CassandraUrl) -> Result<Self, ConnectError> {
        Ok(Self(Arc::new(Store::new(connect::open(url).await?))))
    }

    pub fn links(&self) -> Arc<dyn LinkStore> {
        self.0.clone()
    }

    /// Queues every later write for this search index. Only the first call counts.
    pub fn queue_writes_for(&self, index: Arc<dyn SearchIndex>) {
        self.0.search_queue.0.get_or_init(|| index);
    }

    pub fn changes(&self) -> Arc<dyn ChangeFeed> {
        self.0.clone()
    }

    pub fn records(&self) -> Arc<dyn Records> {
        self.0.clone()
    }
}
