//! The job of loading analytics.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    ClickBatch,
    ports::{ClickSink, StoreResult},
};

use super::Job;

pub(super) const EVERY: Duration = Duration::from_millis(500);
const MAX_CLICKS: usize = 100_000;
const MAX_BATCHES: usize = 1_000;

pub(super) struct Loading {
    analytics: Arc<dyn ClickSink>,
    batches: Vec<Arc<ClickBatch>>,
    clicks: usize,
}

impl Loading {
    pub fn new(analytics: Arc<dyn ClickSink>) -> Self {
        Self { analytics, batches: Vec::new(), clicks: 0 }
    }
}

#[async_trait]
impl Job for Loading {
    fn add(&mut self, batch: ClickBatch) -> StoreResult<()> {
        self.clicks += batch.clicks.len();
        self.batches.push(Arc::new(batch));
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.clicks >= MAX_CLICKS || self.batches.len() >= MAX_BATCHES
    }

    async fn write(&mut self) -> StoreResult<u64> {
        self.analytics.accept_all(&self.batches).await?;
        let clicks = self.clicks as u64;
        self.discard();
        Ok(clicks)
    }

    fn discard(&mut self) {
        (self.batches, self.clicks) = Default::default();
    }
}
