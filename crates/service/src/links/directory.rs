//! What every signed-in user may see of a private domain: the links that they could follow anyway.

use hopwell_core::{Code, Domain, Link, LinkFilter, LinkKey, Owners, Status, ports::StoreError};

use super::{Cursor, LinkView, Links};
use crate::{Error, Result, accounts::Caller};

pub(super) const CLOSE_MATCHES_AT_ONCE: usize = 2;
const LINKS_PER_PAGE: usize = 50;
const MAX_CLOSE_MATCHES: usize = 5;
/// Close matches are looked for among the newest links, in this many pages.
const PAGES_COMPARED: usize = 5;
const COMPARED_PER_PAGE: usize = 1_000;
/// The share of letters that a close match has right.
const MIN_SIMILARITY: f64 = 0.5;

pub struct DirectoryPage {
    /// Most clicked first.
    pub links: Vec<LinkView>,
    pub next: Option<Cursor>,
}

impl Links {
    pub async fn directory(
        &self,
        caller: &Caller,
        domain: &Domain,
        search: &str,
        after: Option<Cursor>,
    ) -> Result<DirectoryPage> {
        let filter = self.listed_on(caller, domain)?.search(search)?;
        let mut page = self.most_clicked(Owners::All, &filter, after, LINKS_PER_PAGE).await?;
        page.links.retain(|view| is_listed(&view.link));
        Ok(DirectoryPage { links: page.links, next: page.next })
    }

    /// Returns the links whose codes are most like one that is unknown, each with that code.
    pub async fn close_matches(
        &self,
        caller: &Caller,
        unknown: &LinkKey,
    ) -> Result<Vec<(Code, Link)>> {
        let filter = self.listed_on(caller, &unknown.domain)?;
        let _slot = self.close_match_slots.acquire().await.map_err(StoreError::unavailable)?;
        let typed = format!("{:.64}", unknown.code.folded().as_str());
        let (mut matches, mut after) = (Vec::new(), None);
        for _ in 0..PAGES_COMPARED {
            let page = self.page(Owners::All, filter.clone(), after, COMPARED_PER_PAGE).await?;
            for link in page.links.into_iter().filter(is_listed) {
                let codes = [&link.key.code].into_iter().chain(&link.settings.extra.aliases);
                let scored = codes.map(|code| (similarity(&typed, code), code.clone()));
                let best = scored.max_by(|one, other| one.0.total_cmp(&other.0));
                matches
                    .extend(best.filter(|it| it.0 >= MIN_SIMILARITY).map(|it| (it.0, it.1, link)));
                tokio::task::consume_budget().await;
            }
            matches.sort_by(|one, other| other.0.total_cmp(&one.0));
            matches.truncate(MAX_CLOSE_MATCHES);
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        Ok(matches.into_iter().map(|(_, code, link)| (code, link)).collect())
    }

    fn listed_on(&self, caller: &Caller, domain: &Domain) -> Result<LinkFilter> {
        caller.must_be_unbound()?;
        self.domains.get(domain).filter(|it| it.is_private).ok_or(Error::NotFound("directory"))?;
        let filter = LinkFilter::default().on_domain(Some(domain.clone()));
        Ok(filter.with_status(Some(Status::Active)).archived(Some(false)).outside_bin())
    }
}

/// A link with a password or a click limit is meant for only some people.
fn is_listed(link: &Link) -> bool {
    !link.settings.campaign.is_gated()
}

/// Also compares only as many segments as the code has, since the rest may be a go-link's extra path.
fn similarity(typed: &str, code: &Code) -> f64 {
    let code = code.folded();
    let end = typed.match_indices('/').nth(code.as_str().matches('/').count());
    let first = end.map_or(typed, |(at, _)| &typed[..at]);
    let of = |typed: &str| {
        let is_part = (typed.len() >= 3 && code.as_str().contains(typed))
            || code.as_str().split('/').any(|segment| segment == typed);
        let alike = strsim::normalized_damerau_levenshtein(typed, code.as_str());
        if is_part { alike.max(MIN_SIMILARITY) } else { alike }
    };
    if first == typed { of(typed) } else { of(typed).max(of(first)) }
}
