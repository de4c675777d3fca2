//! Creating one link or many.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use hopwell_core::{
    Alias, Destination, Domain, Link, LinkId, LinkKey, LinkSettings, NewPassword, Origin, OwnerId,
    Patch, Safety,
    ports::{Reservation, StoreError, Write},
    time,
};

use super::{Author, Idempotency, LinkView, Links, Reuse, go_links::GoLinksOfOthers, validation};
use crate::{Denial, Error, Result, accounts::Caller};

pub const BATCH_LIMIT: usize = 1_000;

/// Enough to fill a group commit, without crowding out other callers' writes.
const CONCURRENT_IN_BATCH: usize = 250;
/// A write holds several copies of its link, so fewer large ones are written at once.
const MAX_BYTES_IN_FLIGHT: usize = 1 << 20;

/// A generated code may already be taken by an alias. This many in a row mean that something is
/// wrong.
pub(super) const MAX_CODES_TRIED: usize = 10_000;

#[derive(Debug, Clone)]
pub struct NewLink {
    pub(super) domain: Domain,
    /// `None` means the author's default workspace.
    owner: Option<OwnerId>,
    pub(super) alias: Option<Alias>,
    pub(super) settings: LinkSettings,
    pub(super) password: Option<NewPassword>,
    /// The request neither set an expiry nor asked for none.
    pub(super) takes_default_ttl: bool,
    pub(super) reuse: Option<Reuse>,
}

impl NewLink {
    pub fn new(domain: Domain, alias: Option<Alias>, to: Destination, mut options: Patch) -> Self {
        let password = options.password.take().flatten();
        let (owner, takes_default_ttl) = (options.owner, options.expires_at.is_none());
        let settings = options.applied_to(LinkSettings::leading_to(to));
        Self { domain, owner, alias, settings, password, takes_default_ttl, reuse: None }
    }

    pub fn in_workspace(self, owner: OwnerId) -> Self {
        Self { owner: Some(owner), ..self }
    }

    pub fn reusing(self, reuse: Option<Reuse>) -> Self {
        Self { reuse, ..self }
    }

    pub(super) fn origin(&self) -> Origin {
        if self.alias.is_some() { Origin::Alias } else { Origin::Generated }
    }

    pub(super) fn owner(&self, author: &Author) -> Option<OwnerId> {
        let Author::User(caller) = author else { return None };
        Some(self.owner.unwrap_or(caller.default_workspace()))
    }
}

impl Links {
    pub async fn create(
        &self,
        author: &Author,
        new: NewLink,
        idempotency: Option<Idempotency>,
    ) -> Result<LinkView> {
        match author {
            Author::Anonymous(_) if new.owner.is_some() && self.anonymous => {
                return Err(Denial::NotMember.into());
            }
            Author::Anonymous(_) if !self.anonymous => return Err(Denial::Anonymous.into()),
            Author::Anonymous(_) if new.alias.is_some() && !self.anonymous_aliases => {
                return Err(Error::AliasNeedsAccount);
            }
            Author::Anonymous(_) if new.settings.extra.card.is_some() => {
                return Err(Denial::AnonymousCard.into());
            }
            Author::Anonymous(_) if new.settings.extra.takes_paths() => {
                return Err(Denial::AnonymousPath.into());
            }
            Author::Anonymous(_) if new.reuse.is_some() => {
                return Err(Denial::AnonymousReuse.into());
            }
            _ => {}
        }
        let new = self.with_hash(author, new).await?;
        let (_write_guard, author) = &match author {
            Author::User(caller) => {
                let (write_guard, caller) = self.accounts.begin_write_as(caller).await?;
                (write_guard, Author::User(caller))
            }
            Author::Anonymous(_) => (self.accounts.begin_anonymous_write(), author.clone()),
        };
        let admit = self.rate_limits.charge_creates(author, 1);
        self.create_one(author, &new, LinkId::generate(), idempotency, admit).await
    }

    /// Returns each item's result, in order. An item that is already an error is passed through.
    pub async fn create_batch(
        &self,
        caller: &Caller,
        items: Vec<Result<NewLink>>,
        idempotency: Option<Idempotency>,
    ) -> Result<Vec<Result<LinkView>>> {
        drop(self.accounts.begin_write(caller).await?);
        let author = &Author::User(caller.clone());
        let links = items.iter().flatten().count() as u32;
        match &idempotency {
            Some(idempotency) => self.begin_idempotent_batch(author, idempotency, links).await?,
            None => self.rate_limits.charge_creates(author, links).await?,
        }
        let hashing = stream::iter(items).then(async |item| self.with_hash(author, item?).await);
        let items: Vec<_> = hashing.collect().await;
        let (_write_guard, caller) = self.accounts.begin_write_as(caller).await?;
        let author = &Author::User(caller);
        let largest = items.iter().flatten().map(|new| new.settings.bytes()).max().unwrap_or(1);
        let mut aliases = HashSet::new();
        let creates = items.into_iter().enumerate().map(|(index, item)| {
            // The writes run concurrently, so ids and duplicate aliases are decided here, in
            // request order.
            let id = LinkId::generate();
            let item = item.and_then(|new| match &new.alias {
                Some(alias) if !aliases.insert((new.domain.clone(), alias.code().folded())) => {
                    Err(Error::AliasTaken)
                }
                _ => Ok(new),
            });
            let idempotency = idempotency.as_ref().map(|batch| batch.of_item(index));
            async move { self.create_one(author, &item?, id, idempotency, async { Ok(()) }).await }
        });
        let at_once = self.screener.remote.max_checks_per_request().unwrap_or(CONCURRENT_IN_BATCH);
        let at_once = at_once.min(MAX_BYTES_IN_FLIGHT.div_ceil(largest));
        Ok(stream::iter(creates).buffered(at_once).collect().await)
    }

    async fn create_one(
        &self,
        author: &Author,
        new: &NewLink,
        id: LinkId,
        idempotency: Option<Idempotency>,
        admit: impl Future<Output = Result<()>>,
    ) -> Result<LinkView> {
        if let (Author::User(caller), Some(owner)) = (author, new.owner(author)) {
            self.accounts.must_take_links(caller, owner).await?;
        }
        let _reuse_guard = match new.reuse.and(new.owner(author)) {
            Some(owner) => {
                Some(self.reuse_locks.lock((owner, new.settings.destination.as_str())).await?)
            }
            None => None,
        };
        if let Some(idempotency) = idempotency {
            // Boxed, so that ordinary creates do not have to move this large future.
            return Box::pin(self.create_idempotently(author, new, id, idempotency, admit)).await;
        }
        if new.reuse.is_some()
            && let Some(view) = Box::pin(self.find_to_reuse(author, new)).await?
        {
            return Ok(view);
        }
        let safety = self.approve(author, new, admit).await?;
        for _ in 0..MAX_CODES_TRIED {
            let reserved = Reservation { key: self.next_key(new).await?, id };
            let link = self.draft(author, new, reserved, safety.clone());
            match self.writer.put_if_absent(&link).await? {
                Write::Applied => return Ok(self.view(link, Some(0))),
                Write::Conflict if new.alias.is_some() => return Err(Error::AliasTaken),
                Write::Conflict => {}
            }
        }
        Err(no_free_code())
    }

    /// The rate limit is charged before screening, so that probing the blocklists is not free.
    pub(super) async fn approve(
        &self,
        author: &Author,
        new: &NewLink,
        admit: impl Future<Output = Result<()>>,
    ) -> Result<Safety> {
        validation::check_domain(&self.domains, &new.domain)?;
        validation::check_reservation(&self.domains, &new.domain, new.owner(author))?;
        let key_of =
            |alias: &Alias| LinkKey { domain: new.domain.clone(), code: alias.code().clone() };
        let (key, now) = (new.alias.as_ref().map(key_of), self.context.now());
        validation::check_settings(&self.domains, key.as_ref(), &new.settings, None, now)?;
        self.screener.check_policy(author, &new.settings)?;
        admit.await?;
        if let Some(key) = &key {
            let mut others = GoLinksOfOthers::new(&*self.store, author.caller());
            // Boxed, so that ordinary creates do not have to move this large future.
            Box::pin(others.must_not_cover(key)).await?;
        }
        self.screener.screen(author, &new.settings, Safety::default()).await
    }

    pub(super) async fn next_key(&self, new: &NewLink) -> Result<LinkKey> {
        let code = match &new.alias {
            Some(alias) => alias.code().clone(),
            None => self.minter.next_code().await?,
        };
        let key = LinkKey { domain: new.domain.clone(), code };
        if new.alias.is_some() && self.resolver.may_be_minted_elsewhere(&key) {
            return Err(Error::AliasTaken);
        }
        Ok(key)
    }

    pub(super) fn draft(
        &self,
        author: &Author,
        new: &NewLink,
        reserved: Reservation,
        safety: Safety,
    ) -> Link {
        let (now, mut settings) = (self.context.now(), new.settings.clone());
        let start = settings.campaign.starts_at.map_or(now, |start| start.max(now));
        if new.takes_default_ttl {
            settings.expires_at = self.default_expiry(start);
        }
        Link {
            id: reserved.id,
            key: reserved.key,
            origin: new.origin(),
            version: 1,
            created_at: time::whole_seconds(now),
            owner: new.owner(author),
            safety,
            settings,
            clicks_taken: 0,
            import: None,
        }
        .created_by(author.user())
    }
}

pub(super) fn no_free_code() -> Error {
    StoreError::unavailable("every code that was tried is taken").into()
}
