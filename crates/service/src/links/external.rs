//! Links that another program knows by its own ids.
//!
//! An idempotency record that never lapses reserves a code and a link id for the external id. All
//! requests for that external id then write the same link, and put-if-absent keeps only one. The
//! record is replaced only once its link can no longer be written, or has given the external id up.

use aws_lc_rs::digest::{SHA256, digest};
use hopwell_core::{
    Domain, Entry, Label, Link, LinkId, Origin, OwnerId, Patch,
    ports::{IdempotencyKey, IdempotencyRecord, LinkStore, Reservation, StoreResult, Write},
    time,
};
use jiff::Timestamp;

use super::{
    Author, LinkView, Links, NewLink, Precondition,
    edit::{MAX_ATTEMPTS, too_many_conflicts},
    outside_bin,
};
use crate::{
    Error, Result,
    accounts::{Action, Caller},
};

/// One external id of one workspace.
pub(super) struct ExternalId<'a> {
    pub store: &'a dyn LinkStore,
    pub owner: OwnerId,
    pub id: &'a Label,
    pub now: Timestamp,
}

pub(super) enum Holder {
    Link(Box<Link>),
    /// The link is about to be written, or the request that was to write it has failed.
    Reserved(Reservation, Origin),
    /// Holds the link id of an earlier reservation, if there was one.
    Nobody(Option<LinkId>),
}

impl ExternalId<'_> {
    pub async fn holder(&self) -> StoreResult<Holder> {
        let record = self.store.idempotency_record(&self.key(), self.now).await?;
        let Some(IdempotencyRecord { reservation: Some(reserved), body_hash, .. }) = record else {
            return Ok(Holder::Nobody(None));
        };
        let holds = |link: &Link| {
            (link.id, link.owner) == (reserved.id, Some(self.owner))
                && link.settings.extra.external_id.as_ref() == Some(self.id)
        };
        Ok(match self.store.get(&reserved.key).await?.map(Entry::readable).transpose()? {
            None => Holder::Reserved(reserved, Origin::from_stored(body_hash[0])?),
            Some(Entry::Live(link)) if holds(&link) => Holder::Link(Box::new(link)),
            Some(_) => Holder::Nobody(Some(reserved.id)),
        })
    }

    /// Conflicts if another request has made a reservation since [`Self::holder`] found nobody.
    pub async fn reserve(
        &self,
        reservation: Reservation,
        origin: Origin,
        earlier: Option<LinkId>,
    ) -> StoreResult<Write> {
        let record = IdempotencyRecord {
            body_hash: [origin.to_stored(); 32],
            reservation: Some(reservation),
            lapses_at: time::whole_seconds(Timestamp::MAX),
        };
        let in_force =
            self.store.put_idempotency_record(&self.key(), &record, earlier, self.now).await?;
        Ok(Write::applied_if(in_force.reservation == record.reservation))
    }

    /// The key is a stored format. It has only a hash of the id, because it outlives the link.
    fn key(&self) -> IdempotencyKey {
        let hash = hex::encode(digest(&SHA256, self.id.as_str().as_bytes()));
        IdempotencyKey { caller: self.owner.as_user(), key: format!("\nexternal\n{hash}") }
    }
}

impl Links {
    pub async fn get_external(
        &self,
        caller: &Caller,
        owner: OwnerId,
        id: &Label,
    ) -> Result<LinkView> {
        caller.may(Action::View, owner)?;
        match self.external_id(owner, id).holder().await? {
            Holder::Link(link) => self.get(caller, &link.key).await,
            _ => Err(Error::NotFound("link")),
        }
    }

    /// Creates `new`, or applies `patch` to the link that has the id already.
    pub async fn put_external(
        &self,
        caller: &Caller,
        id: &Label,
        mut new: NewLink,
        patch: &Patch,
        precondition: &Precondition,
    ) -> Result<LinkView> {
        let author = Author::User(caller.clone());
        let owner = new.owner(&author).unwrap_or(caller.default_workspace());
        let (_, caller) = &self.accounts.begin_write_as(caller).await?;
        self.accounts.must_take_links(caller, owner).await?;
        new.settings.extra.external_id = Some(id.clone());
        let external = self.external_id(owner, id);
        // Without this lock, each of several concurrent requests would be charged for a new link.
        let _guard = self.idempotency_locks.lock(external.key()).await?;
        for _ in 0..MAX_ATTEMPTS {
            let done = match external.holder().await? {
                Holder::Link(link) => {
                    precondition.check(&link)?;
                    self.update_external(caller, *link, &new, patch.clone()).await?
                }
                _ if matches!(precondition, Precondition::OneOf(_)) => return Err(Error::Outdated),
                holder => self.create_external(caller, &external, holder, &new).await?,
            };
            if let Some(view) = done {
                return Ok(view);
            }
        }
        Err(too_many_conflicts().into())
    }

    /// Returns `None` if another write came first.
    async fn update_external(
        &self,
        caller: &Caller,
        link: Link,
        new: &NewLink,
        mut patch: Patch,
    ) -> Result<Option<LinkView>> {
        let link = outside_bin(link)?;
        if (new.domain != Domain::DEFAULT && new.domain != link.key.domain)
            || new.alias.as_ref().is_some_and(|it| it.code().folded() != link.key.code.folded())
        {
            return Err(Error::ExternalIdTaken(link.key.name()));
        }
        // A new hash of the same password would make each repeat look like a change.
        if let (Some(Some(sent)), Some(stored)) =
            (&patch.password, &link.settings.campaign.password)
            && self.is_same_password(caller, sent, stored).await?
        {
            patch.password = None;
        }
        // A link that has moved meanwhile no longer has the id, and must be left alone.
        match self.edit(caller, &link.key, &patch, &Precondition::OneOf(vec![link.version])).await {
            Ok(view) => Ok(Some(LinkView { was_found: true, ..view })),
            Err(Error::Outdated) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns `None` if another write came first.
    async fn create_external(
        &self,
        caller: &Caller,
        external: &ExternalId<'_>,
        holder: Holder,
        new: &NewLink,
    ) -> Result<Option<LinkView>> {
        let new = &self.with_hash(&Author::User(caller.clone()), new.clone()).await?;
        let (_write_guard, caller) = self.accounts.begin_write_as(caller).await?;
        self.accounts.must_take_links(&caller, external.owner).await?;
        let author = &Author::User(caller);
        let safety = self.approve(author, new, self.rate_limits.charge_creates(author, 1)).await?;
        let reserved = match holder {
            Holder::Reserved(reserved, origin) => {
                let is_same = reserved.key.domain == new.domain
                    && match &new.alias {
                        Some(alias) => *alias.code() == reserved.key.code,
                        None => origin == Origin::Generated,
                    };
                is_same.then_some(()).ok_or(Error::ExternalIdTaken(reserved.key.name()))?;
                reserved
            }
            Holder::Nobody(earlier) => {
                let reserved = match self.reserve(new, LinkId::generate()).await {
                    // Another node may have just made this very link.
                    Err(Error::AliasTaken) if let Holder::Link(_) = external.holder().await? => {
                        return Ok(None);
                    }
                    reserved => reserved?,
                };
                match external.reserve(reserved.clone(), new.origin(), earlier).await? {
                    Write::Applied => reserved,
                    Write::Conflict => return Ok(None),
                }
            }
            Holder::Link(_) => return Ok(None),
        };
        let link = self.draft(author, new, reserved, safety);
        let is_applied = self.writer.put_if_absent(&link).await? == Write::Applied;
        Ok(is_applied.then(|| self.view(link, Some(0))))
    }

    fn external_id<'a>(&'a self, owner: OwnerId, id: &'a Label) -> ExternalId<'a> {
        ExternalId { store: &*self.store, owner, id, now: self.context.now() }
    }
}
