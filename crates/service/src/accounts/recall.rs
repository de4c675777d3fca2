//! Keys while the directory is away. Its last word on one then holds for the few things that must
//! go on: metrics and, in a region that has lost it, making links and blocking them.

use std::{sync::atomic::Ordering, time::Duration};

use hopwell_core::{KeyHash, KeySecret, ports::StoreError};
use tokio::time::timeout;

use super::{Accounts, Caller};
use crate::{Error, Result};

const WAIT_FOR: Duration = Duration::from_secs(1);
const RECALLED_FOR: Duration = Duration::from_secs(24 * 3_600);

impl Accounts {
    pub async fn admit_to_metrics(&self, secret: &KeySecret) -> Result<()> {
        Ok(self.verify_or_recall(secret.hash(), Duration::MAX).await?.must_be_admin()?)
    }

    /// For making links and blocking them.
    pub async fn authenticate_for_essentials(&self, secret: &KeySecret) -> Result<Caller> {
        self.verify_for_essentials(secret.hash()).await
    }

    pub(super) async fn verify_for_essentials(&self, hash: KeyHash) -> Result<Caller> {
        if !self.links.as_ref().is_some_and(|links| links.spans_regions()) {
            return self.verify(hash).await;
        }
        let caller = self.verify_or_recall(hash, RECALLED_FOR).await?;
        Ok(Caller { is_for_essentials: true, ..caller })
    }

    async fn verify_or_recall(&self, hash: KeyHash, within: Duration) -> Result<Caller> {
        let revocations = self.revocations.load(Ordering::SeqCst);
        let last = (self.verified.get(&hash))
            .filter(|last| last.revocations == revocations && last.at.elapsed() < within);
        let Some(last) = last else { return self.verify(hash).await };
        let recalled = Caller { is_recalled: true, ..last.caller };
        if !self.breaker.lock().lets_through() {
            return Ok(recalled);
        }
        let verified = timeout(WAIT_FOR, self.verify(hash)).await.unwrap_or_else(|_| {
            self.look_for_revocation(hash);
            Err(StoreError::unavailable("it did not answer in time").into())
        });
        let failure = if let Err(Error::Store(error)) = &verified { Some(error) } else { None };
        self.breaker.lock().record(failure);
        if failure.is_some() { Ok(recalled) } else { verified }
    }

    /// Or a directory that is always slow would never get to say so.
    fn look_for_revocation(&self, hash: KeyHash) {
        let (directory, verified) = (self.directory.clone(), self.verified.clone());
        tokio::spawn(async move {
            if let Ok(None) = directory.key_with_hash(hash).await {
                verified.remove(&hash);
            }
        });
    }
}
