//! Lists links by clicks. The link store can filter and analytics can sort, but the two cannot be
//! joined. A short list is therefore sorted here, and a long one is read from analytics' ranking
//! and then filtered.

use std::cmp::Reverse;

use hopwell_core::{
    Entry, Link, LinkFilter, LinkId, MAX_PAGE_BYTES, Owners, Page, Position, ports::StoreResult,
    tally::Rank,
};

use super::{Cursor, LinkPage, LinkView, Links, read::READS_AT_ONCE};

const FEW_LINKS: usize = 500;
/// The ranking seldom has a search's matches near its top, so more of them are sorted here.
const PAGES_OF_SEARCH: usize = 10;
const RANKED_AT_ONCE: usize = 500;
/// Bounds the work of a filter that seldom matches.
const ROUNDS_PER_PAGE: usize = 10;

struct PageBuilder {
    page: LinkPage,
    limit: usize,
    bytes: usize,
}

impl Links {
    pub(super) async fn most_clicked(
        &self,
        owners: Owners,
        filter: &LinkFilter,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> StoreResult<LinkPage> {
        let mut builder = PageBuilder { page: LinkPage::default(), limit, bytes: 0 };
        let below = match cursor {
            Some(Cursor::Older(at)) => {
                self.add_unclicked(&mut builder, owners, filter, Some(at)).await?;
                return Ok(builder.page);
            }
            Some(Cursor::LessClicked(rank)) => Some(rank),
            None | Some(Cursor::AfterExactMatch) => None,
        };
        let few = self.first_links(owners, filter).await?;
        if few.next.is_none() {
            let page = sorted(self.counted(few.links).await?, below, limit);
            let damaged = if below.is_none() { few.damaged } else { Vec::new() };
            return Ok(LinkPage { damaged, ..page });
        }
        drop(few);
        self.add_ranked(&mut builder, owners, filter, below).await?;
        if builder.page.next.is_none() {
            self.add_unclicked(&mut builder, owners, filter, None).await?;
        }
        Ok(builder.page)
    }

    /// Reads as many links as are worth sorting here.
    async fn first_links(&self, owners: Owners, filter: &LinkFilter) -> StoreResult<Page> {
        let mut all = self.page(owners, filter.clone(), None, FEW_LINKS).await?;
        for pages in 1..PAGES_OF_SEARCH {
            // A short page has hit a limit on its size or its work.
            if filter.words().is_empty()
                || all.next.is_none()
                || all.links.len() < pages * FEW_LINKS
            {
                break;
            }
            let page = self.page(owners, filter.clone(), all.next, FEW_LINKS).await?;
            all.links.extend(page.links);
            all.damaged.extend(page.damaged);
            all.next = page.next;
        }
        Ok(all)
    }

    /// Leaves `next` as `None` only if the ranking has ended and the page is not full.
    async fn add_ranked(
        &self,
        builder: &mut PageBuilder,
        owners: Owners,
        filter: &LinkFilter,
        mut below: Option<Rank>,
    ) -> StoreResult<()> {
        let now = self.context.now();
        for round in 0..ROUNDS_PER_PAGE {
            let wanted = if round == 0 { builder.limit } else { RANKED_AT_ONCE };
            let ranked = self.analytics.ranking(owners, below, wanted).await?;
            for some in ranked.chunks(READS_AT_ONCE) {
                let entries = self.entries(some.iter().map(|(_, key)| key).collect()).await?;
                for ((rank, _), entry) in some.iter().zip(entries) {
                    below = Some(*rank);
                    builder.page.next = below.map(Cursor::LessClicked);
                    if let Some(Entry::Live(link)) = entry
                        && owners.include(link.owner)
                        && filter.matches(&link, now)
                        && !self.is_past_retention(&link)
                    {
                        builder.add(self.view(link, Some(rank.people)));
                    }
                    if builder.is_full() {
                        return Ok(());
                    }
                }
            }
            if ranked.len() < wanted {
                builder.page.next = None;
                break;
            }
        }
        Ok(())
    }

    /// Adds the links without clicks, newest first, which the ranking lacks. Also reports damaged
    /// links.
    async fn add_unclicked(
        &self,
        builder: &mut PageBuilder,
        owners: Owners,
        filter: &LinkFilter,
        mut after: Option<Position>,
    ) -> StoreResult<()> {
        for _ in 0..ROUNDS_PER_PAGE {
            let page = self.page(owners, filter.clone(), after, builder.limit + FEW_LINKS).await?;
            builder.page.damaged.extend(page.damaged);
            let counted = self.counted(page.links).await?;
            for view in counted.into_iter().filter(|view| view.clicks == Some(0)) {
                if builder.is_full() {
                    let last = builder.page.links.last().map(|last| Position::of(&last.link));
                    builder.page.next = last.map(Cursor::Older);
                    return Ok(());
                }
                builder.add(view);
            }
            after = page.next;
            if after.is_none() || builder.is_full() {
                break;
            }
        }
        builder.page.next = after.map(Cursor::Older);
        Ok(())
    }

    async fn counted(&self, mut links: Vec<Link>) -> StoreResult<Vec<LinkView>> {
        links.retain(|link| !self.is_past_retention(link));
        let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
        let totals = self.analytics.lifetime_totals(&ids).await?;
        Ok(links.into_iter().zip(totals).map(|(link, n)| self.view(link, Some(n.people))).collect())
    }
}

impl PageBuilder {
    fn add(&mut self, view: LinkView) {
        self.bytes += view.link.settings.bytes();
        self.page.links.push(view);
    }

    fn is_full(&self) -> bool {
        self.page.links.len() == self.limit || self.bytes >= MAX_PAGE_BYTES
    }
}

fn sorted(mut links: Vec<LinkView>, below: Option<Rank>, limit: usize) -> LinkPage {
    let rank = |view: &LinkView| Rank { people: view.clicks.unwrap_or(0), id: view.link.id };
    links.retain(|view| below.is_none_or(|below| rank(view) < below));
    links.sort_unstable_by_key(|view| Reverse(rank(view)));
    let next = (links.len() > limit).then(|| Cursor::LessClicked(rank(&links[limit - 1])));
    links.truncate(limit);
    LinkPage { links, damaged: Vec::new(), next }
}
