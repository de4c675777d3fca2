//! Restricting a link or letting it go. Nobody's rights are checked here.

use std::time::Duration;

use hopwell_core::{
    Entry, Link, LinkKey, Safety, UserId,
    ports::{Revision, StoreResult, Write},
    time,
};
use tokio::time::timeout;

use super::{
    Links,
    edit::{ATTEMPTS, crowded_out},
};

const MAX_WAIT_FOR_TURN: Duration = Duration::from_secs(1);

pub(crate) struct Decision {
    pub safety: Safety,
    /// Why anything is lifted. A new restriction gives its own reason.
    pub reason: String,
}

impl Decision {
    /// `None` if `revise` changes nothing.
    pub fn if_any(link: &Link, reason: &str, revise: impl FnOnce(&mut Safety)) -> Option<Self> {
        let mut safety = link.safety.clone();
        revise(&mut safety);
        (safety != link.safety).then(|| Self { safety, reason: reason.to_owned() })
    }
}

impl Links {
    /// Has `judge` look at the link as it is now. Gives the entry as it was then.
    pub(crate) async fn decide(
        &self,
        key: &LinkKey,
        by: Option<UserId>,
        judge: impl Fn(&Link) -> Option<Decision>,
    ) -> StoreResult<Option<Entry>> {
        // An owner who edits without pause must not keep a block from landing. Quick edits would
        // win every race, and slow ones would fill the queue but leave gaps between their writes.
        let _turn = timeout(MAX_WAIT_FOR_TURN, self.edit_turns.wait(key.folded())).await;
        for _ in 0..ATTEMPTS {
            let entry = self.store.get(key).await?;
            let Some(Entry::Live(old)) = &entry else { return Ok(entry) };
            let Some(Decision { safety, reason }) = judge(old) else {
                // This may repeat a decision whose acknowledgement was lost.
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
        Err(crowded_out())
    }
}
