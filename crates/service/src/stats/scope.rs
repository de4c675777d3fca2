//! Chooses the links of a report on a workspace, on the whole server or on a tag.
//!
//! A tag and a small workspace are listed link by link. A large workspace is left to the analytics
//! store, which knows each link's owner. The scope then only corrects it for the links that are in the
//! bin, past retention, or waiting for the job that erases or moves their clicks.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use hopwell_core::{
    Domain, Entry, Link, LinkFilter, LinkId, Owners, Status,
    ports::{LinkStore, StoreResult},
    tally::Scope,
    time,
};

use crate::{
    Context, Wiring,
    clicks::{ClickJobs, Unsettled},
    links::Links,
};

/// A workspace with no more links than this is listed.
const MAX_SMALL: usize = 200;
/// With this many corrections of one kind, the links are listed after all.
const MAX_CORRECTIONS: usize = 5_000;
const LINKS_AT_ONCE: usize = 5_000;

pub(crate) struct Scopes {
    context: Arc<Context>,
    links: Arc<Links>,
    store: Arc<dyn LinkStore>,
    click_jobs: ClickJobs,
    expired_retention: Option<Duration>,
}

impl Scopes {
    pub fn new(wiring: &Wiring, links: &Arc<Links>) -> Self {
        Self {
            context: wiring.context.clone(),
            links: links.clone(),
            store: wiring.ports.links.clone(),
            click_jobs: links.click_jobs.clone(),
            expired_retention: wiring.config.expired_retention,
        }
    }

    /// Returns the scope of the links that these owners have now. The caller must have checked that
    /// they may be seen.
    pub async fn of(
        &self,
        owners: Owners,
        tag: Option<&str>,
        domain: Option<Domain>,
    ) -> StoreResult<Scope> {
        if tag.is_none()
            && self.links.page(owners, LinkFilter::default(), None, MAX_SMALL).await?.next.is_some()
            && let Some(scope) = self.by_owner(owners, domain.clone()).await?
        {
            return Ok(scope);
        }
        let filter = LinkFilter::default().on_domain(domain).outside_bin().tagged(tag);
        let is_kept = |link: &Link| !self.links.is_past_retention(link);
        self.list(owners, filter, is_kept).await.map(Scope::Links)
    }

    /// Returns `None` if the corrections are too many.
    async fn by_owner(&self, owners: Owners, domain: Option<Domain>) -> StoreResult<Option<Scope>> {
        // A link goes from the bin or past retention to a job, so reading in this order misses none.
        let in_bin = LinkFilter::default().with_status(Some(Status::InBin));
        let mut except = BTreeSet::from_iter(self.list(owners, in_bin, |_| true).await?);
        let expired = self.past_retention().await?;
        let unsettled = self.click_jobs.unsettled(MAX_CORRECTIONS).await?;
        let Some(Unsettled { deleted, being_deleted, being_moved }) =
            unsettled.filter(|_| expired.len() < MAX_CORRECTIONS)
        else {
            return Ok(None);
        };
        except.extend(expired.iter().map(|link| link.id).chain(deleted));

        let (ids, keys): (Vec<_>, Vec<_>) = being_deleted.into_iter().unzip();
        let entries = self.links.entries(keys.iter().collect()).await?;
        let is_deleted =
            |(_, entry): &(_, Option<Entry>)| matches!(entry, Some(Entry::Tombstone(..)));
        except.extend(ids.into_iter().zip(entries).filter(is_deleted).map(|(id, _)| id));

        let mut also = BTreeSet::new();
        let moved = self.links.entries(being_moved.iter().collect()).await?;
        for link in moved.into_iter().flatten().filter_map(Entry::into_link) {
            let is_on_domain = domain.as_ref().is_none_or(|domain| *domain == link.key.domain);
            match owners.include(link.owner) && is_on_domain && !link.is_binned() {
                true => also.insert(link.id),
                false => except.insert(link.id),
            };
        }
        let also = also.difference(&except).copied().collect();
        Ok(Some(Scope::Owners { owners, domain, except: except.into_iter().collect(), also }))
    }

    /// Returns the expired links of all owners that the sweeper has not reached yet.
    async fn past_retention(&self) -> StoreResult<Vec<Link>> {
        let Some(retention) = self.expired_retention else { return Ok(Vec::new()) };
        self.store.expired_by(time::before(self.context.now(), retention), MAX_CORRECTIONS).await
    }

    async fn list(
        &self,
        owners: Owners,
        filter: LinkFilter,
        is_wanted: impl Fn(&Link) -> bool,
    ) -> StoreResult<Vec<LinkId>> {
        let (mut ids, mut after) = (Vec::new(), None);
        loop {
            let page = self.links.page(owners, filter.clone(), after, LINKS_AT_ONCE).await?;
            ids.extend(page.links.iter().filter(|link| is_wanted(link)).map(|link| link.id));
            after = page.next;
            if after.is_none() {
                return Ok(ids);
            }
        }
    }
}
