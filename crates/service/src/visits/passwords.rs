//! Checks the password of a link or a shared report. As at sign-in, a guess is charged first and refunded unless it was
//! wrong, so that concurrent guesses cannot exceed the limit.

use std::{net::IpAddr, sync::Arc};

use hopwell_core::{LinkId, Password, PasswordHash, Rate, reach};
use quick_cache::sync::Cache;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Hasher, Requester},
    limits::Limiter,
};

const PER_LINK_AND_ADDRESS: Rate = Rate::new(5, 60);
const PER_ADDRESS: Rate = Rate::new(30, 5 * 60);
const PER_LINK_AND_NETWORK: Rate = Rate::new(60, 10 * 60);
/// Bounds what many networks can try together.
const PER_LINK: Rate = Rate::new(300, 10 * 60);
/// Half of [`PER_LINK`] is reserved for networks whose wrong guesses stay within this rate.
const LIGHT_USE: Rate = Rate::new(10, 60 * 60);
const MAX_VERIFIED: usize = 1_000;

pub(crate) struct Passwords {
    context: Arc<Context>,
    hasher: Hasher,
    limiter: Limiter,
    /// A keyed hash of the correct password for each stored hash, so that many visitors need only
    /// one Argon2 run.
    verified: Cache<String, u64>,
}

impl Passwords {
    pub fn new(wiring: &Wiring, hasher: Hasher) -> Self {
        Self {
            context: wiring.context.clone(),
            hasher,
            limiter: wiring.limiter(),
            verified: Cache::new(MAX_VERIFIED),
        }
    }

    pub async fn check(
        &self,
        link: LinkId,
        stored: &PasswordHash,
        typed: &Password,
        from: IpAddr,
    ) -> Result<bool> {
        let (limiter, from, clock) = (&self.limiter, reach::subscriber(from), &self.context.clock);
        let network = reach::network(from);
        let buckets = [
            limiter.bucket(("link", link), PER_LINK),
            limiter.bucket(("link from", link, from), PER_LINK_AND_ADDRESS),
            limiter.bucket(("link from network", link, network), PER_LINK_AND_NETWORK),
            limiter.bucket(("links from", from), PER_ADDRESS),
        ];
        let light_use = limiter.bucket(("light use of link", link, network), LIGHT_USE);
        let charged = limiter.take_fairly(&buckets, light_use, 1, clock.now()).await;
        charged.map_err(|shortage| Error::TooManyAttempts { retry_after: shortage.wait })?;
        let verdict = self.verify(from, stored, typed).await;
        if verdict != Ok(false) {
            limiter.buckets.refund(&[&buckets[..], &[light_use]].concat(), clock.now()).await;
        }
        verdict
    }

    async fn verify(&self, from: IpAddr, stored: &PasswordHash, typed: &Password) -> Result<bool> {
        let digest = self.context.hash(&format!("{} {}", stored.0, typed.reveal()));
        if let Some(right) = self.verified.get(&stored.0) {
            return Ok(digest == right);
        }
        let is_right = self.hasher.verify(Requester::Anonymous(from), typed, Some(stored)).await?;
        if is_right {
            self.verified.insert(stored.0.clone(), digest);
        }
        Ok(is_right)
    }
}
