//! Adds and lifts a link's restrictions. Callers must check permissions themselves.

use std::time::Duration;

use hopwell_core::{
    Entry, Link, LinkKey, Safety, UserId,
    ports::{Revision, StoreResult, Write},
    time,
};
use tokio::time::timeout;

use super::{
    Links,
    edit::{MAX_ATTEMPTS, too_many_conflicts},
};

const MAX_WAIT_FOR_LOCK: Duration = Duration::from_secs(1);

pub(crate) struct Decision {
    pub safety: Safety,
    /// The history's reason for lifting a restriction. A new restriction supplies its own reason.
    pub reason: String,
}

impl Decision {
    /// Returns `None` if `revise` changes nothing.
    pub fn if_any(link: &Link, reason: &str, revise: impl FnOnce(&mut Safety)) -> Option<Self> {
        let mut safety = link.safety.clone();
        revise(&mut safety);
        (safety != link.safety).then(|| Self { safety, reason: reason.to_owned() })
    }
}

impl Links {
    /// Applies `decide_on` to the current link and stores the result. Returns the entry from before
    /// the change.
    pub(crate) async fn decide(
        &self,
        key: &LinkKey,
        by: Option<UserId>,
        decide_on: impl Fn(&Link) -> Option<Decision>,
    ) -> StoreResult<Option<Entry>> {
        // Constant edits by the owner must not hold off a block. The lock keeps fast edits from
        // winning every race, and the timeout keeps a queue of slow edits from delaying the block.
        let _guard = timeout(MAX_WAIT_FOR_LOCK, self.edit_locks.lock(key.folded())).await;
        for _ in 0..MAX_ATTEMPTS {
            let entry = self.entry_behind(key).await?;
            let Some(Entry::Live(old)) = &entry else { return Ok(entry) };
            let Some(Decision { safety, reason }) = decide_on(old) else {
                // This may be a retry of a decision whose acknowledgement was lost.
                match by {
                    Some(_) => self.writer.confirm(old).await?,
                    None => self.resolver.maybe_changed(&old.key, Revision(old.version)),
                }
                return Ok(entry);
            };
            let now = time::whole_seconds(self.context.now());
            let (link, mut change) = old.followed_by(Link { safety, ..old.clone() }, by, now);
            let kept = link.safety.restrictions();
            let lifts = old.safety.restrictions().iter().any(|one| !kept.contains(one));
            let reason = match change.reason {
                Some(imposed) if lifts => format!("{reason} {imposed}"),
                imposed => imposed.unwrap_or(reason),
            };
            change.reason = Some(reason.clone());
            if self.writer.update(&link, change).await? == Write::Applied {
                let (id, status) = (link.id, link.status(now).name());
                tracing::info!(link = %id, status, ?reason, "decided on a link");
                return Ok(entry);
            }
        }
        Err(too_many_conflicts())
    }
}
