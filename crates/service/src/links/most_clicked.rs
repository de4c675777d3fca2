//! A list by clicks. The link store knows the filters and analytics the order, and they have no
//! join: few links are sorted here, and many are taken from analytics' ranking and checked.

use std::cmp::Reverse;

use hopwell_core::{
    Entry, Link, LinkFilter, LinkId, Owners, Position, ports::StoreResult, tally::Rank,
};

use super::{Cursor, LinkPage, LinkView, Links};

const FEW_LINKS: usize = 500;
const RANKED_AT_ONCE: usize = 500;
/// Bounds the work of a filter that seldom matches.
const ROUNDS_PER_PAGE: usize = 10;

impl Links {
    pub(super) async fn most_clicked(
        &self,
        owners: Owners,
        filter: &LinkFilter,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> StoreResult<LinkPage> {
        let below = match cursor {
            Some(Cursor::Older(at)) => {
                return self.unclicked(owners, filter, Some(at), limit).await;
            }
            Some(Cursor::LessClicked(rank)) => Some(rank),
            None => None,
        };
        let few = self.page(owners, filter.clone(), None, FEW_LINKS).await?;
        if few.next.is_none() {
            return Ok(sorted(self.counted(few.links).await?, below, limit));
        }
        let mut page = self.ranked(owners, filter, below, limit).await?;
        if page.next.is_none() {
            let rest = self.unclicked(owners, filter, None, limit - page.links.len()).await?;
            page.links.extend(rest.links);
            page.next = rest.next;
        }
        Ok(page)
    }

    /// A page without a cursor is not full.
    async fn ranked(
        &self,
        owners: Owners,
        filter: &LinkFilter,
        mut below: Option<Rank>,
        limit: usize,
    ) -> StoreResult<LinkPage> {
        let (ports, now, mut links) = (&self.node.ports, self.node.clock.now(), Vec::new());
        for round in 0..ROUNDS_PER_PAGE {
            let wanted = if round == 0 { limit } else { RANKED_AT_ONCE };
            let ranked = ports.analytics.ranking(owners, below, wanted).await?;
            let entries = self.entries(ranked.iter().map(|(_, key)| key).collect()).await?;
            for ((rank, _), entry) in ranked.iter().zip(entries) {
                below = Some(*rank);
                if let Some(Entry::Live(link)) = entry
                    && owners.include(link.owner)
                    && filter.matches(&link, now)
                    && !self.node.is_overdue(&link)
                {
                    links.push(self.view(link, Some(rank.people)));
                }
                if links.len() == limit {
                    return Ok(LinkPage { links, next: below.map(Cursor::LessClicked) });
                }
            }
            if ranked.len() < wanted {
                return Ok(LinkPage { links, next: None });
            }
        }
        Ok(LinkPage { links, next: below.map(Cursor::LessClicked) })
    }

    /// The ranking lacks these, so they follow it, newest first.
    async fn unclicked(
        &self,
        owners: Owners,
        filter: &LinkFilter,
        mut after: Option<Position>,
        limit: usize,
    ) -> StoreResult<LinkPage> {
        let mut links = Vec::new();
        for _ in 0..ROUNDS_PER_PAGE {
            let page = self.page(owners, filter.clone(), after, limit + FEW_LINKS).await?;
            let counted = self.counted(page.links).await?.into_iter();
            links.extend(counted.filter(|view| view.clicks == Some(0)));
            after = page.next;
            if after.is_none() || links.len() >= limit {
                break;
            }
        }
        let last = (links.len() > limit).then(|| Position::of(&links[limit - 1].link));
        links.truncate(limit);
        Ok(LinkPage { links, next: last.or(after).map(Cursor::Older) })
    }

    async fn counted(&self, mut links: Vec<Link>) -> StoreResult<Vec<LinkView>> {
        links.retain(|link| !self.node.is_overdue(link));
        let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
        let totals = self.node.ports.analytics.lifetime_totals(&ids).await?;
        Ok(links.into_iter().zip(totals).map(|(link, n)| self.view(link, Some(n.people))).collect())
    }
}

fn sorted(mut links: Vec<LinkView>, below: Option<Rank>, limit: usize) -> LinkPage {
    let rank = |view: &LinkView| Rank { people: view.clicks.unwrap_or(0), id: view.link.id };
    links.retain(|view| below.is_none_or(|below| rank(view) < below));
    links.sort_unstable_by_key(|view| Reverse(rank(view)));
    let next = (links.len() > limit).then(|| Cursor::LessClicked(rank(&links[limit - 1])));
    links.truncate(limit);
    LinkPage { links, next }
}
