//! Removing and erasing a user, which involves both accounts and links.

use hopwell_core::{AuditAction, InvalidValue, UserId, ports::Write, time};

use crate::{
    Error, Result, Service,
    accounts::{Caller, UserRef},
    workspaces::member_event,
};

/// What happens to the personal links of a user who is removed. Their teams' links always stay.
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
        let user = self.accounts.user(caller, id).await?;
        let memberships = self.directory.memberships(id).await?;
        self.accounts.retire_user(caller, id).await?;
        for held in memberships {
            let event = member_event(
                &self.audit,
                caller.into(),
                held.workspace.id,
                id,
                Some(held.role),
                None,
            );
            if let Some(event) = event {
                self.audit.record(event).await;
            }
        }
        // A link that the user is creating now must be stored before their links are listed.
        self.cluster.finish_writes().await?;
        let lifts_suspension = their_links == LinksOfRemoved::ReleaseAndPassOn;
        if lifts_suspension && user.suspended_at.is_some() {
            self.moderator.set_suspended(caller, id, false).await?;
        }
        let heir =
            if id == caller.user { self.accounts.successor().await?.id } else { caller.user };
        let [from, to] = [id, heir].map(UserId::personal_workspace);
        if their_links == LinksOfRemoved::Delete {
            self.links.delete_all(caller, from).await?;
            self.images.delete_all(from).await?;
        } else {
            self.links.move_all(caller, from, to, lifts_suspension).await?;
        }
        self.directory.move_images(from, to).await?;
        self.directory.remove_user(id, time::whole_seconds(self.now())).await?;
        self.audit.record(self.audit.event(caller, AuditAction::UserRemoved, id)).await;
        Ok(())
    }

    /// Erases a removed user's address and their sign-ins. Other records then hold only an id that
    /// stands for nobody. With `their_links`, it first removes a user who still exists.
    pub async fn erase_user(
        &self,
        caller: &Caller,
        user: &UserRef,
        their_links: Option<LinksOfRemoved>,
    ) -> Result<()> {
        caller.must_be_admin()?;
        drop(self.accounts.begin_write(caller).await?);
        let id = match user {
            UserRef::Id(id) => *id,
            UserRef::Email(email) => {
                self.directory.id_of_email(email).await?.ok_or(Error::NotFound("user"))?
            }
        };
        if self.directory.user(id).await?.is_some() {
            let refusal =
                InvalidValue::new("This user still has an account. Remove them on their own page.");
            self.remove_user(caller, id, their_links.ok_or(refusal)?).await?;
        }
        if self.directory.erase_removed_user(id).await? == Write::Conflict {
            return Err(Error::NotFound("user"));
        }
        self.audit.record(self.audit.event(caller, AuditAction::UserErased, id)).await;
        Ok(())
    }
}
