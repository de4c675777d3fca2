//! Token buckets in the shared cache, with local buckets as the fallback during an outage.

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::ports::{Bucket, Buckets, Draw, Shortage};
use jiff::Timestamp;

use crate::shared_cache::SharedCacheClient;

pub(super) struct SharedBuckets {
    pub client: Arc<SharedCacheClient>,
    pub local: Arc<dyn Buckets>,
}

#[async_trait]
impl Buckets for SharedBuckets {
    async fn take(&self, buckets: &[Bucket], cost: u32, now: Timestamp) -> Result<(), Shortage> {
        match self.client.attempt(|cache| cache.draw(buckets, Draw::Take(cost), now)).await {
            // The local buckets are charged too, so that an outage does not reset anyone's limit on
            // this node.
            Some(Ok(())) => {
                self.local.debit(buckets, cost, now).await;
                Ok(())
            }
            Some(shortage) => shortage,
            None => self.local.take(buckets, cost, now).await,
        }
    }

    async fn debit(&self, buckets: &[Bucket], cost: u32, now: Timestamp) {
        self.local.debit(buckets, cost, now).await;
        self.client.attempt(|cache| cache.draw(buckets, Draw::Debit(cost), now)).await;
    }

    async fn refund(&self, buckets: &[Bucket], now: Timestamp) {
        self.local.refund(buckets, now).await;
        self.client.attempt(|cache| cache.draw(buckets, Draw::Refund, now)).await;
    }
}
