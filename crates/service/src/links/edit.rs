//! Editing and deleting, with optimistic concurrency: read the link, and write only if it is
//! unchanged.

use futures_util::future::try_join_all;
use hopwell_core::{
    Fate, Link, LinkFilter, LinkKey, LinkSettings, Owners, Patch, Restriction, Safety, UserId,
    ports::{StoreError, StoreResult, Write},
    time,
};

use super::{Author, LinkView, Links, validation};
use crate::{Denial, Error, Result, accounts::Caller};

pub(super) const MAX_ATTEMPTS: usize = 10;
const REASSIGNED_AT_ONCE: usize = 500;

/// Which versions of a link a change is meant for.
#[derive(Debug, Clone)]
pub enum Precondition {
    AnyVersion,
    OneOf(Vec<u32>),
}

impl Precondition {
    pub(crate) fn check(&self, link: &Link) -> Result<()> {
        match self {
            Self::OneOf(wanted) if !wanted.contains(&link.version) => Err(Error::Outdated),
            _ => Ok(()),
        }
    }
}

impl Links {
    pub async fn edit(
        &self,
        caller: &Caller,
        key: &LinkKey,
        patch: &Patch,
        precondition: &Precondition,
    ) -> Result<LinkView> {
        let hashed = match &patch.password {
            Some(Some(new)) => Some(self.hash(&Author::User(*caller), new).await?),
            _ => None,
        };
        let edited = self.change(caller, key, precondition, async |old: Link| {
            let mut settings = patch.clone().applied_to(old.settings.clone());
            settings.campaign.password = hashed.clone().or(settings.campaign.password);
            let (key, now) = (Some(&old.key), self.context.now());
            validation::check_settings(&self.domains, key, &settings, Some(&old.settings), now)?;
            self.rate_limits.charge_edit(caller, &old.settings, &settings).await?;
            let safety = self.safety_with(caller, &old, &settings).await?;
            let revise = |link: &mut Link| (link.settings, link.safety) = (settings, safety);
            Ok(self.revise(caller, old, revise).await?)
        });
        Ok(self.view_with_clicks(edited.await?).await)
    }

    async fn safety_with(&self, caller: &Caller, old: &Link, new: &LinkSettings) -> Result<Safety> {
        if old.settings.destinations().eq(new.destinations()) {
            return Ok(old.safety.clone());
        }
        if old.safety.pins_destination() && caller.must_be_admin().is_err() {
            return Err(Denial::LinkBlocked.into());
        }
        let author = Author::User(*caller);
        self.screener.check_policy(&author, new)?;
        self.rate_limits.charge_rechecks(&author, 1).await?;
        self.screener.screen(&author, new, old.safety.clone().for_new_destination()).await
    }

    pub async fn delete(
        &self,
        caller: &Caller,
        key: &LinkKey,
        precondition: &Precondition,
    ) -> Result<()> {
        let bury = async |link| {
            Ok((self.writer.bury(link, Fate::Deleted).await? == Write::Applied).then_some(()))
        };
        match self.change(caller, key, precondition, bury).await {
            Err(Error::Damaged(link)) => match self.writer.bury_damaged(link).await? {
                Write::Applied => Ok(()),
                Write::Conflict => Err(too_many_conflicts().into()),
            },
            outcome => outcome,
        }
    }

    /// Gives all of a user's links to `new_owner`, or deletes them if that is `None`.
    pub(crate) async fn reassign_or_delete_all(
        &self,
        caller: &Caller,
        user: UserId,
        new_owner: Option<UserId>,
        lifts_suspension: bool,
    ) -> StoreResult<()> {
        self.screener.blocklists.loaded().await?;
        let pass_on = |link: &mut Link| {
            // Apply a pending suspension now, because it would not match the link under its new
            // owner.
            self.screener.blocklists.apply(&link.clone(), &mut link.safety);
            link.owner = new_owner;
            if lifts_suspension {
                link.safety.lift(|one| matches!(one, Restriction::Suspended { .. }));
            }
        };
        let release = async |link| match new_owner {
            Some(_) => self.revise(caller, link, pass_on).await.map(drop),
            None => self.writer.bury(link, Fate::Deleted).await.map(drop),
        };
        // Always read the first page, so that a link that lost a race with an edit is tried again.
        loop {
            let owner = Owners::Only(Some(user));
            let page = self.page(owner, LinkFilter::default(), None, REASSIGNED_AT_ONCE).await?;
            if page.links.is_empty() {
                if let Some(to) = new_owner {
                    self.click_jobs.reassign(user, to).await?;
                }
                return Ok(());
            }
            try_join_all(page.links.into_iter().map(&release)).await?;
        }
    }

    /// Reads the link and calls `write`. Retries if `write` returns `None`, which means a conflict.
    pub(super) async fn change<T, F: Future<Output = Result<Option<T>>>>(
        &self,
        caller: &Caller,
        key: &LinkKey,
        precondition: &Precondition,
        write: impl Fn(Link) -> F,
    ) -> Result<T> {
        let _write_guard = self.accounts.begin_write(caller).await?;
        let _guard = self.edit_locks.lock(key.folded()).await?;
        for _ in 0..MAX_ATTEMPTS {
            let link = self.owned(caller, key).await?;
            precondition.check(&link)?;
            if let Some(done) = write(link).await? {
                return Ok(done);
            }
        }
        Err(too_many_conflicts().into())
    }

    /// Returns the updated link, or `None` if another write came first.
    pub(super) async fn revise(
        &self,
        caller: &Caller,
        old: Link,
        revise: impl FnOnce(&mut Link),
    ) -> StoreResult<Option<Link>> {
        let now = time::whole_seconds(self.context.now());
        let Some((link, change)) = old.revised(Some(caller.user), now, revise) else {
            self.writer.confirm(&old).await?;
            return Ok(Some(old));
        };
        Ok((self.writer.update(&link, change).await? == Write::Applied).then_some(link))
    }
}

pub(super) fn too_many_conflicts() -> StoreError {
    StoreError::unavailable("other changes to this link keep coming first")
}
