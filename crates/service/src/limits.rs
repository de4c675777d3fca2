//! Rate limits. What is limited is known by a keyed hash, so that no address is kept.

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

use crate::{Error, Result, error::Limit, sharing::Sharing};

pub(crate) struct Limiter {
    keyed: SipHasher13,
    pub buckets: Arc<dyn Buckets>,
}

impl Limiter {
    /// With room of its own, so that a flood of one kind of request frees no other from its limit.
    pub fn local(keyed: SipHasher13, forgotten: Counter) -> Self {
        Self { keyed, buckets: Arc::new(LocalBuckets::new(forgotten)) }
    }

    pub fn shared_through(self, sharing: Option<Arc<Sharing>>) -> Self {
        let Some(sharing) = sharing else { return self };
        Self { buckets: Arc::new(SharedBuckets { sharing, own: self.buckets }), ..self }
    }

    pub fn bucket(&self, subject: impl Hash, rate: Rate) -> Bucket {
        let mut hasher = self.keyed;
        subject.hash(&mut hasher);
        Bucket { key: hasher.finish(), rate }
    }

    /// Draws on all of the buckets or on none. A refusal names the one with the longest wait.
    pub async fn charge(
        &self,
        limits: &[(Limit, Bucket)],
        cost: u32,
        now: Timestamp,
    ) -> Result<()> {
        let taken = self.buckets.take(&buckets_in(limits), cost, now).await;
        taken.map_err(|shortage| refusal(limits, shortage))
    }

    /// The same, with the reserve of [`Self::take_fairly`].
    pub async fn charge_fairly(
        &self,
        limits: &[(Limit, Bucket)],
        light_use: Bucket,
        cost: u32,
        now: Timestamp,
    ) -> Result<()> {
        let taken = self.take_fairly(&buckets_in(limits), light_use, cost, now).await;
        taken.map_err(|shortage| refusal(limits, shortage))
    }

    /// Draws on `buckets`, of which the first is common to all callers, and on the caller's own
    /// `light_use`. Once that is empty, the caller can drain the common bucket only to half. So
    /// heavy users can have its whole rate, but never the tokens that somebody else comes for.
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

fn buckets_in(limits: &[(Limit, Bucket)]) -> Vec<Bucket> {
    limits.iter().map(|(_, bucket)| *bucket).collect()
}

fn refusal(limits: &[(Limit, Bucket)], shortage: Shortage) -> Error {
    Error::RateLimited { limit: limits[shortage.index].0, retry_after: shortage.wait }
}
