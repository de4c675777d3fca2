//! Rate limits. What is limited is known by a keyed hash, so that no address is kept.

mod local;
mod shared;

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use hopwell_core::{
    Rate,
    ports::{Bucket, Buckets},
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
        let buckets: Vec<_> = limits.iter().map(|(_, bucket)| *bucket).collect();
        self.buckets.take(&buckets, cost, now).await.map_err(|shortage| Error::RateLimited {
            limit: limits[shortage.index].0,
            retry_after: shortage.wait,
        })
    }
}
