//! Removing a user, which involves both accounts and links.

use hopwell_core::UserId;

use crate::{Result, Service, accounts::Caller};

/// What happens to the links of a user who is removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinksOfRemoved {
    /// An administrator gets them. Links that the user's suspension blocks stay blocked.
    PassOn,
    /// An administrator gets them, and the suspension no longer blocks them.
    ReleaseAndPassOn,
    Delete,
}

impl Service {
    /// The user loses access with the first step. If a later step fails, a repeat completes it.
    pub async fn remove_user(
        &self,
        caller: &Caller,
        id: UserId,
        their_links: LinksOfRemoved,
    ) -> Result<()> {
        self.accounts.retire_user(caller, id).await?;
        // A link that the user is creating now must be stored before their links are listed.
        self.cluster.finish_writes().await?;
        let new_owner = match their_links {
            LinksOfRemoved::Delete => None,
            _ if id == caller.user => Some(self.accounts.successor().await?.id),
            _ => Some(caller.user),
        };
        let lifts_suspension = their_links == LinksOfRemoved::ReleaseAndPassOn;
        self.links.reassign_or_delete_all(caller, id, new_owner, lifts_suspension).await?;
        self.accounts.remove_retired_user(caller, id).await
    }
}
