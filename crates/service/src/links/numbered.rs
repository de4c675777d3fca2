//! Numbered pages and totals, which the APIs of other products promise. No store can skip to a page
//! or sort by a field, so these read every link of the list, for a bounded time.

use std::{collections::BTreeMap, time::Duration};

use compact_str::CompactString;
use hopwell_core::{
    ClickTotals, Entry, InvalidValue, Label, Link, LinkFilter, LinkKey, Owners, Position, Tags,
};
use tokio::time::Instant;

use super::{Cursor, LinkView, Links, ListRequest, read::READS_AT_ONCE};
use crate::{Result, accounts::Caller};

const LINKS_AT_ONCE: usize = 1_000;
const MAX_TIME: Duration = Duration::from_secs(10);
/// Pages end here, and a list that is sorted newest first is counted no further.
const MAX_DEPTH: usize = 100_000;
const MAX_BYTES_RETURNED: usize = 8 << 20;
const MAX_TAGS: usize = 50_000;
const SORTED_CHARS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SortBy {
    Created,
    Code,
    Destination,
    Title,
    Clicks,
    ClicksWithBots,
    Random,
}

pub struct NumberedRequest<F> {
    /// Its order and its limit play no part.
    pub list: ListRequest,
    /// A further filter.
    pub is_wanted: F,
    pub sort_by: SortBy,
    pub is_ascending: bool,
    pub offset: usize,
    pub limit: usize,
    /// Without this, the total may only tell whether another page follows.
    pub needs_total: bool,
}

pub struct NumberedPage {
    pub links: Vec<(LinkView, ClickTotals)>,
    pub total: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct LinkCounts {
    pub links: u64,
    pub clicks: ClickTotals,
}

/// Reads a list's links, newest first.
struct Scan<'a> {
    links: &'a Links,
    owners: Owners,
    filter: LinkFilter,
    /// `None` at the end.
    from: Option<Option<Position>>,
    began: Instant,
}

type SortKey = (u64, CompactString, Position);

impl Scan<'_> {
    async fn next(&mut self) -> Result<Option<Vec<Link>>> {
        let Some(after) = self.from else { return Ok(None) };
        if self.began.elapsed() > MAX_TIME {
            return Err(too_many("This needs more links to be read than fit into 10 seconds."));
        }
        let mut page =
            self.links.page(self.owners, self.filter.clone(), after, LINKS_AT_ONCE).await?;
        self.from = page.next.map(Some);
        page.links.retain(|link| !self.links.is_past_retention(link));
        Ok(Some(page.links))
    }
}

impl Links {
    pub async fn numbered_page(
        &self,
        caller: &Caller,
        request: NumberedRequest<impl Fn(&Link) -> bool>,
    ) -> Result<NumberedPage> {
        let NumberedRequest { list, is_wanted, sort_by, is_ascending, offset, limit, needs_total } =
            request;
        let end = offset.saturating_add(limit);
        if end > MAX_DEPTH {
            return Err(too_many(&format!("Pages end after {MAX_DEPTH} links.")));
        }
        let enough = match (sort_by, is_ascending) {
            (SortBy::Created, false) => 1 + if needs_total { MAX_DEPTH } else { end },
            _ => usize::MAX,
        };
        let keep_first = |rows: &mut Vec<(SortKey, LinkKey)>| {
            rows.sort_by(|a, b| if is_ascending { a.0.cmp(&b.0) } else { b.0.cmp(&a.0) });
            rows.truncate(end);
        };
        let (mut scan, mut rows, mut total) = (self.scan(caller, &list).await?, Vec::new(), 0);
        while total < enough
            && let Some(mut links) = scan.next().await?
        {
            links.retain(&is_wanted);
            total += links.len();
            let clicks = match sort_by {
                SortBy::Clicks | SortBy::ClicksWithBots => self.totals_of(&links).await?,
                _ => vec![ClickTotals::default(); links.len()],
            };
            rows.extend(links.into_iter().zip(clicks).map(|(it, n)| (sort_by.key(&it, n), it.key)));
            if rows.len() > end + end / 4 {
                keep_first(&mut rows);
            }
        }
        keep_first(&mut rows);
        let keys = Vec::from_iter(rows.iter().skip(offset).map(|(_, key)| key));
        Ok(NumberedPage { links: self.read_page(scan.owners, &keys).await?, total })
    }

    /// Counts the links of the caller's default workspace, and their lifetime clicks.
    pub async fn counts(&self, caller: &Caller) -> Result<LinkCounts> {
        let (mut scan, mut counts) =
            (self.scan(caller, &ListRequest::default()).await?, LinkCounts::default());
        while let Some(links) = scan.next().await? {
            self.totals_of(&links).await?.into_iter().for_each(|clicks| counts.add(clicks));
        }
        Ok(counts)
    }

    /// Like [`Self::counts`], for each tag in alphabetical order.
    pub async fn counts_by_tag(&self, caller: &Caller) -> Result<Vec<(String, LinkCounts)>> {
        let (mut scan, mut tags) =
            (self.scan(caller, &ListRequest::default()).await?, BTreeMap::new());
        while let Some(mut links) = scan.next().await? {
            links.retain(|link| !link.settings.tags.as_slice().is_empty());
            for (link, clicks) in links.iter().zip(self.totals_of(&links).await?) {
                for tag in link.settings.tags.as_slice() {
                    let entry = tags.entry(Tags::fold(tag));
                    entry.or_insert_with(|| (tag.clone(), LinkCounts::default())).1.add(clicks);
                }
            }
            if tags.len() > MAX_TAGS {
                return Err(too_many(&format!("The workspace has over {MAX_TAGS} tags.")));
            }
        }
        Ok(tags.into_values().collect())
    }

    /// Returns a link's lifetime clicks, with those of bots.
    pub async fn click_totals(&self, view: &LinkView) -> Result<ClickTotals> {
        Ok(self.totals_of(std::slice::from_ref(&view.link)).await?.pop().unwrap_or_default())
    }

    async fn scan(&self, caller: &Caller, list: &ListRequest) -> Result<Scan<'_>> {
        let owners = caller.may_list(list.owners)?;
        let (filter, _) = self.filter_of(owners, list).await?;
        let after = match list.after {
            None => None,
            Some(Cursor::Older(position)) => Some(position),
            Some(_) => return Err(Cursor::invalid().into()),
        };
        Ok(Scan { links: self, owners, filter, from: Some(after), began: Instant::now() })
    }

    async fn read_page(
        &self,
        owners: Owners,
        keys: &[&LinkKey],
    ) -> Result<Vec<(LinkView, ClickTotals)>> {
        let (mut links, mut bytes) = (Vec::new(), 0);
        for some in keys.chunks(READS_AT_ONCE) {
            let found = self.entries(some.to_vec()).await?.into_iter().flatten();
            // A link may have moved since the scan.
            for link in found.filter_map(Entry::into_link).filter(|it| owners.include(it.owner)) {
                bytes += link.settings.bytes();
                links.push(link);
            }
            if bytes > MAX_BYTES_RETURNED {
                return Err(too_many("The page would be too large."));
            }
        }
        let totals = self.totals_of(&links).await?;
        Ok(links
            .into_iter()
            .zip(totals)
            .map(|(it, n)| (self.view(it, Some(n.people)), n))
            .collect())
    }

    async fn totals_of(&self, links: &[Link]) -> Result<Vec<ClickTotals>> {
        let ids = Vec::from_iter(links.iter().map(|link| link.id));
        Ok(self.analytics.lifetime_totals(&ids).await?)
    }
}

impl SortBy {
    fn key(self, link: &Link, clicks: ClickTotals) -> SortKey {
        let start =
            |text: &str| text.chars().take(SORTED_CHARS).flat_map(char::to_lowercase).collect();
        let (number, text) = match self {
            Self::Created => (0, ""),
            Self::Code => (0, link.key.code.as_str()),
            Self::Destination => (0, link.settings.destination.as_str()),
            Self::Title => (0, link.settings.title.as_ref().map_or("", Label::as_str)),
            Self::Clicks => (clicks.people, ""),
            Self::ClicksWithBots => (clicks.people + clicks.bots, ""),
            Self::Random => (fastrand::u64(..), ""),
        };
        (number, start(text), Position::of(link))
    }
}

impl LinkCounts {
    fn add(&mut self, clicks: ClickTotals) {
        self.links += 1;
        self.clicks += clicks;
    }
}

fn too_many(cause: &str) -> crate::Error {
    InvalidValue(format!("{cause} Ask for less, or use Hopwell's own API.")).into()
}
