//! Token buckets that all nodes draw on, with this node's own for when they are out of reach.

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::ports::{Bucket, Buckets, Draw, Shortage};
use jiff::Timestamp;

use crate::sharing::Sharing;

pub(super) struct SharedBuckets {
    pub sharing: Arc<Sharing>,
    pub own: Arc<dyn Buckets>,
}

impl SharedBuckets {
    async fn draw(
        &self,
        buckets: &[Bucket],
        draw: Draw,
        now: Timestamp,
    ) -> Option<Result<(), Shortage>> {
        self.sharing.attempt(|cache| cache.draw(buckets, draw, now)).await
    }
}

#[async_trait]
impl Buckets for SharedBuckets {
    async fn take(&self, buckets: &[Bucket], cost: u32, now: Timestamp) -> Result<(), Shortage> {
        match self.draw(buckets, Draw::Take(cost), now).await {
            // Noted here too, so that an outage gives nobody a fresh start on this node.
            Some(Ok(())) => {
                self.own.debit(buckets, cost, now).await;
                Ok(())
            }
            Some(shortage) => shortage,
            None => self.own.take(buckets, cost, now).await,
        }
    }

    async fn debit(&self, buckets: &[Bucket], cost: u32, now: Timestamp) {
        self.own.debit(buckets, cost, now).await;
        self.draw(buckets, Draw::Debit(cost), now).await;
    }

    async fn refund(&self, buckets: &[Bucket], now: Timestamp) {
        self.own.refund(buckets, now).await;
        self.draw(buckets, Draw::Refund, now).await;
    }
}
