use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use hopwell_cassandra::{Cassandra, CassandraUrl};
use hopwell_core::ports::{ChangeFeed, Directory, LinkStore, SearchIndex, StoreResult};

use super::{Connect, ExternalLinkStore};

#[async_trait]
impl Connect for CassandraUrl {
    async fn connect(&self) -> Result<Box<dyn ExternalLinkStore>> {
        Ok(Box::new(Cassandra::connect(self).await?))
    }
}

#[async_trait]
impl ExternalLinkStore for Cassandra {
    fn links(&self) -> Arc<dyn LinkStore> {
        Cassandra::links(self)
    }

    fn changes(&self) -> Arc<dyn ChangeFeed> {
        Cassandra::changes(self)
    }

    fn queue_writes_for(&self, index: Arc<dyn SearchIndex>) {
        Cassandra::queue_writes_for(self, index);
    }

    async fn belongs_to(&self, directory: &dyn Directory) -> StoreResult<bool> {
        Cassandra::belongs_to(self, directory).await
    }

    async fn claim_for(&self, directory: &dyn Directory) -> StoreResult<bool> {
        Cassandra::claim_for(self, directory).await
    }
}
