//! Rate limits. Buckets are identified by a keyed hash, so that no IP address is kept.

mod local;
mod shared;

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use hopwell_core::{
    Rate,
    ports::{Bucket, Buckets, Shortage},
};
use jiff::Timestamp;
use local::LocalBuckets;
use prometheus_client::metrics::counter::Counter;
use shared::SharedBuckets;
use siphasher::sip::SipHasher13;

use crate::{Error, Result, error::Limit, shared_cache::SharedCacheClient};

pub(crate) struct Limiter {
    keyed_hasher: SipHasher13,
    pub buckets: Arc<dyn Buckets>,
}

impl Limiter {
    /// Each limiter has its own table, so that a flood of one kind of request cannot evict the
    /// buckets of another.
    pub fn local(keyed_hasher: SipHasher13, forgotten: Counter) -> Self {
        Self { keyed_hasher, buckets: Arc::new(LocalBuckets::new(forgotten)) }
    }

    pub fn with_shared_cache(self, client: Option<Arc<SharedCacheClient>>) -> Self {
        let Some(client) = client else { return self };
        Self { buckets: Arc::new(SharedBuckets { client, local: self.buckets }), ..self }
    }

    pub fn bucket(&self, subject: impl Hash, rate: Rate) -> Bucket {
        let mut hasher = self.keyed_hasher;
        subject.hash(&mut hasher);
        Bucket { key: hasher.finish(), rate }
    }

    /// Charges all of the buckets or none. The error names the limit with the longest wait. With
    /// `light_use`, it keeps a reserve for light users, as [`Self::take_fairly`] does.
    pub async fn charge(
        &self,
        limits: &[(Limit, Bucket)],
        light_use: Option<Bucket>,
        cost: u32,
        now: Timestamp,
    ) -> Result<()> {
        let buckets: Vec<_> = limits.iter().map(|(_, bucket)| *bucket).collect();
        let taken = match light_use {
            Some(light_use) => self.take_fairly(&buckets, light_use, cost, now).await,
            None => self.buckets.take(&buckets, cost, now).await,
        };
        taken.map_err(|Shortage { index, wait }| Error::RateLimited {
            limit: limits[index].0,
            retry_after: wait,
        })
    }

    /// Charges `buckets`, of which the first is common to all callers, and the caller's own
    /// `light_use`. A caller whose `light_use` is empty can drain the common bucket only to half.
    /// Heavy users can thus use its whole rate, while the other half stays available to light
    /// users.
    pub async fn take_fairly(
        &self,
        buckets: &[Bucket],
        light_use: Bucket,
        cost: u32,
        now: Timestamp,
    ) -> Result<(), Shortage> {
        match self.buckets.take(&[buckets, &[light_use]].concat(), cost, now).await {
            Err(shortage) if shortage.index == buckets.len() => {}
            outcome => return outcome,
        }
        let mut buckets = buckets.to_vec();
        if let Some(common) = buckets.first_mut() {
            common.rate = common.rate.with_half_burst();
        }
        self.buckets.take(&buckets, cost, now).await?;
        self.buckets.debit(&[light_use], cost, now).await;
        Ok(())
    }
}
