//! Reading one link, a page of them, a history, or a workspace's tags.

use std::{collections::HashMap, slice, time::Duration};

use futures_util::future::{join_all, try_join_all};
use hopwell_core::{
    BEFORE_ALL_TAGS, Change, Domain, Email, Entry, Link, LinkFilter, LinkKey, LinkQuery, OwnerId,
    Owners, Page, Position, Status, TagUse, Tags, UserId, health::State, ports::StoreResult, time,
};
use jiff::Timestamp;
use tokio::time::Instant;

use super::{Cursor, LinkView, Links, Order, go_links::GoLinksOfOthers, validation};
use crate::{
    Result,
    accounts::{Action, Caller},
};

/// How many links one page may scan, however few of them match.
const SCAN_LIMIT: usize = 20_000;
/// Kept low, because redirects that miss the cache wait in the same queue.
pub(super) const READS_AT_ONCE: usize = 32;
/// A tag's links are counted only up to this number.
pub const MAX_LINKS_COUNTED: usize = 1_000;
pub const MAX_PAGES_COUNTED: usize = 100;
const MAX_TIME_FOR_TOTAL: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default)]
pub struct ListRequest {
    /// `None` lists the caller's default workspace.
    pub owners: Option<Owners>,
    pub search: Option<String>,
    pub tag: Option<String>,
    /// Links in the bin are listed only for [`Status::InBin`].
    pub status: Option<Status>,
    /// `None` lists links whether they are archived or not.
    pub archived: Option<bool>,
    /// `None` lists links on all domains.
    pub domain: Option<Domain>,
    pub skips_retired_domains: bool,
    /// Only links with this kind of restriction.
    pub restriction: Option<&'static str>,
    /// Only links that were made or changed in this second or later.
    pub updated_since: Option<Timestamp>,
    pub health: Option<State>,
    pub order: Order,
    pub after: Option<Cursor>,
    /// At least 1.
    pub limit: usize,
}

impl ListRequest {
    pub fn of_tag(owner: OwnerId, tag: &str) -> Self {
        Self { owners: Some(owner.into()), tag: Some(tag.to_owned()), limit: 1, ..Self::default() }
    }

    fn is_recent_enough(&self, link: &Link) -> bool {
        self.updated_since.is_none_or(|since| link.updated_at() >= time::whole_seconds(since))
    }

    pub fn in_bin(self) -> Self {
        Self { status: Some(Status::InBin), ..self }
    }
}

/// How many links a list has over all of its pages.
#[derive(Debug, Clone, Copy)]
pub struct Total {
    pub links: u64,
    /// If not, counting was stopped, and there may be more.
    pub is_exact: bool,
}

#[derive(Default)]
pub struct LinkPage {
    pub links: Vec<LinkView>,
    /// The links in this page's range that cannot be read, and are left out.
    pub damaged: Vec<LinkKey>,
    pub next: Option<Cursor>,
}

pub struct HistoryPage {
    pub changes: Vec<Change>,
    /// The addresses of the link's creator and of the users who made these changes.
    pub emails: HashMap<UserId, Email>,
    /// Pass this as `below` to get the next page.
    pub next: Option<u32>,
}

impl Links {
    pub async fn get(&self, caller: &Caller, key: &LinkKey) -> Result<LinkView> {
        let mut link = self.read_for(caller, Action::View, key).await?;
        self.add_update_times(vec![&mut link]).await?;
        Ok(self.view_with_clicks(link).await)
    }

    /// A link whose code equals the search text comes first, whatever the sort order.
    pub async fn list(&self, caller: &Caller, request: ListRequest) -> Result<LinkPage> {
        let owners = caller.may_list(request.owners)?;
        let (filter, exact) = self.filter_of(owners, &request).await?;
        let exact_id = exact.as_ref().map(|link| link.id);
        let first = exact.filter(|_| request.after.is_none());
        let mut page = match request.limit.saturating_sub(first.iter().len()) {
            0 => LinkPage { next: Some(Cursor::AfterExactMatch), ..LinkPage::default() },
            limit => self.ordered(owners, filter, &request, limit).await?,
        };
        page.links.retain(|view| Some(view.link.id) != exact_id);
        self.add_late_visits(&mut page.links).await;
        let with_health = self.health.add_to(&mut page.links).await;
        if let Some(wanted) = request.health {
            with_health?;
            page.links.retain(|view| view.health.state == wanted);
        }
        if let Some(link) = first {
            page.links.insert(0, self.view_with_clicks(link).await);
        }
        self.add_update_times(page.links.iter_mut().map(|view| &mut view.link).collect()).await?;
        page.links.retain(|view| request.is_recent_enough(&view.link));
        Ok(page)
    }

    /// Counts a list's links. It reads each of them, so it stops after `max_pages` pages of
    /// [`MAX_LINKS_COUNTED`] links, or after a few seconds.
    pub async fn total(
        &self,
        caller: &Caller,
        request: &ListRequest,
        max_pages: usize,
    ) -> Result<Total> {
        let (owners, began) = (caller.may_list(request.owners)?, Instant::now());
        let (filter, exact) = self.filter_of(owners, request).await?;
        let exact = exact.map(|link| link.id);
        let (mut links, mut after) = (exact.iter().len(), None);
        for _ in 0..max_pages {
            let mut page = self.page(owners, filter.clone(), after, MAX_LINKS_COUNTED).await?;
            if request.updated_since.is_some() {
                self.add_update_times(page.links.iter_mut().collect()).await?;
            }
            let is_counted = |link: &&Link| {
                Some(link.id) != exact
                    && !self.is_past_retention(link)
                    && request.is_recent_enough(link)
            };
            (links, after) = (links + page.links.iter().filter(is_counted).count(), page.next);
            if after.is_none() || began.elapsed() > MAX_TIME_FOR_TOTAL {
                break;
            }
        }
        Ok(Total { links: links as u64, is_exact: after.is_none() })
    }

    /// Whether a link could take this alias now.
    pub async fn is_free(
        &self,
        caller: &Caller,
        workspace: OwnerId,
        key: &LinkKey,
    ) -> Result<bool> {
        caller.may(Action::Edit, workspace)?;
        validation::check_reservation(&self.domains, &key.domain, Some(workspace))?;
        if self.resolver.may_be_minted_elsewhere(key) || self.store.get(key).await?.is_some() {
            return Ok(false);
        }
        GoLinksOfOthers::new(&*self.store, Some(caller)).must_not_cover(key).await.map(|()| true)
    }

    /// Returns the request's filter, and the exact match of its search.
    pub(super) async fn filter_of(
        &self,
        owners: Owners,
        request: &ListRequest,
    ) -> Result<(LinkFilter, Option<Link>)> {
        let retired = match request.skips_retired_domains {
            true => self.domains.all().into_iter().filter(|known| known.is_retired).collect(),
            false => Vec::new(),
        };
        let filter = LinkFilter::default()
            .on_domain(request.domain.clone())
            .not_on_domains(retired.iter().map(|known| known.domain.clone()).collect())
            .tagged(request.tag.as_deref())
            .with_status(request.status)
            .archived(request.archived)
            .updated_since(request.updated_since.map(time::whole_seconds))
            .with_health(request.health)
            .outside_bin()
            .restricted_by(request.restriction);
        let text = request.search.as_deref().unwrap_or_default().trim();
        self.search(text, owners, request, filter).await
    }

    async fn ordered(
        &self,
        owners: Owners,
        filter: LinkFilter,
        request: &ListRequest,
        limit: usize,
    ) -> Result<LinkPage> {
        let after = match (request.order, request.after) {
            (Order::MostClicked, cursor) => {
                return Ok(self.most_clicked(owners, &filter, cursor, limit).await?);
            }
            (Order::Newest, Some(Cursor::LessClicked(_))) => return Err(Cursor::invalid().into()),
            (Order::Newest, Some(Cursor::Older(position))) => Some(position),
            (Order::Newest, None | Some(Cursor::AfterExactMatch)) => None,
        };
        let mut page = self.page(owners, filter, after, limit).await?;
        page.links.retain(|link| !self.is_past_retention(link));

        let ids: Vec<_> = page.links.iter().map(|link| link.id).collect();
        let totals = self.analytics.lifetime_totals(&ids).await.unwrap_or_default();
        let mut clicks = totals.iter().map(|totals| totals.people);
        let links = page.links.into_iter().map(|link| self.view(link, clicks.next())).collect();
        Ok(LinkPage { links, damaged: page.damaged, next: page.next.map(Cursor::Older) })
    }

    pub async fn history(
        &self,
        caller: &Caller,
        key: &LinkKey,
        below: Option<u32>,
        limit: usize,
    ) -> Result<HistoryPage> {
        let link = self.read_for(caller, Action::View, key).await?;
        let below = below.unwrap_or(u32::MAX);
        let changes = self.store.history(&link, below, limit).await?;
        let mut next = changes.last().map(|oldest| oldest.version);
        // A page of large changes ends early, so its length does not tell whether more follow.
        if let Some(oldest) = next
            && self.store.history(&link, oldest, 1).await?.is_empty()
        {
            next = None;
        }
        let users = changes.iter().filter_map(|change| change.by).chain(link.authors().created_by);
        let emails = self.accounts.emails_of(users.collect()).await?;
        Ok(HistoryPage { changes, emails, next })
    }

    /// Returns a workspace's tags that follow `after`, in alphabetical order.
    pub async fn tags(
        &self,
        caller: &Caller,
        workspace: OwnerId,
        after: &str,
        limit: usize,
    ) -> Result<Vec<TagUse>> {
        caller.may(Action::View, workspace)?;
        let after = Tags::fold(after);
        let after = after.as_str().max(BEFORE_ALL_TAGS);
        Ok(self.store.tags(Some(workspace), after, limit, MAX_LINKS_COUNTED).await?)
    }

    /// Whether a workspace has any link, even one that is damaged, in the bin or about to be erased.
    pub async fn has_any(&self, caller: &Caller, workspace: OwnerId) -> Result<bool> {
        caller.may(Action::View, workspace)?;
        let page = self.page(workspace.into(), LinkFilter::default(), None, 1).await?;
        Ok(!page.links.is_empty() || !page.damaged.is_empty())
    }

    /// Reads a page of links without checking permissions.
    pub(crate) async fn page(
        &self,
        owners: Owners,
        filter: LinkFilter,
        after: Option<Position>,
        limit: usize,
    ) -> StoreResult<Page> {
        let now = self.context.now();
        let query = LinkQuery { owners, filter, after, limit, scan_limit: SCAN_LIMIT, now };
        let mut page = match query.filter.health() {
            Some(rare @ (State::Broken | State::Unsure)) => {
                self.page_in_state(rare, &query).await?
            }
            _ => self.search.list(&query).await?,
        };
        self.retain_by_health(&mut page.links, &query.filter).await?;
        page.damaged.iter().for_each(|key| self.damage.record(key));
        Ok(page)
    }

    /// Reads entries, in the order of `keys`, without checking permissions.
    pub(crate) async fn entries(&self, keys: Vec<&LinkKey>) -> StoreResult<Vec<Option<Entry>>> {
        let mut entries = Vec::new();
        for some in keys.chunks(READS_AT_ONCE) {
            entries.extend(try_join_all(some.iter().map(|key| self.store.get(key))).await?);
        }
        Ok(entries)
    }

    pub(crate) async fn view_with_clicks(&self, link: Link) -> LinkView {
        let totals = self.analytics.lifetime_totals(&[link.id]).await;
        let mut view = self.view(link, totals.ok().and_then(|totals| Some(totals.first()?.people)));
        self.add_late_visits(slice::from_mut(&mut view)).await;
        // A link can be managed while its health cannot be read.
        let _ = self.health.add_to(slice::from_mut(&mut view)).await;
        view
    }

    /// Reads from the history what the first release did not store in the link.
    pub(super) async fn add_update_times(&self, mut links: Vec<&mut Link>) -> StoreResult<()> {
        links.retain(|link| link.lacks_update_time());
        for some in links.chunks_mut(READS_AT_ONCE) {
            let reads = Vec::from_iter(some.iter().map(|it| self.store.history(it, u32::MAX, 1)));
            let histories = join_all(reads).await;
            for (link, history) in some.iter_mut().zip(histories) {
                // A damaged history must not hide its link.
                let history =
                    history.or_else(|e| if e.is_transient() { Err(e) } else { Ok(vec![]) });
                link.settings.extra.updated_at = history?.first().map(|last| last.at);
            }
        }
        Ok(())
    }

    async fn add_late_visits(&self, views: &mut [LinkView]) {
        let ended = Vec::from_iter(views.iter_mut().filter(|view| view.status.has_ended()));
        let ids = Vec::from_iter(ended.iter().map(|view| view.link.id));
        let Ok(counts) = self.late_visits.late_visits(&ids).await else { return };
        for view in ended {
            view.late_visits = Some(counts.get(&view.link.id).copied().unwrap_or_default());
        }
    }
}
