//! Finds the exact match of a search: the link whose code or short URL is the search text.

use hopwell_core::{Code, Entry, Link, LinkFilter, LinkKey, Owners};

use super::{Links, aliases};
use crate::Result;

/// A bare code is looked up on this many domains. On any others, only the text search finds it.
const MAX_DOMAINS_TRIED: usize = 16;

impl Links {
    /// Returns `filter` with the words to search for, and the exact match. That is read by its key,
    /// so it is found however many links there are.
    pub(super) async fn search(
        &self,
        text: &str,
        owners: Owners,
        request: &super::ListRequest,
        filter: LinkFilter,
    ) -> Result<(LinkFilter, Option<Link>)> {
        let pasted = self.domains.pasted_link(text.trim_start_matches(['<', '"', '“', '(']));
        let typed = || Code::requested(text.strip_prefix('/').unwrap_or(text));
        let code = pasted.as_ref().map(|key| key.code.clone()).or_else(typed);
        let Some(code) = code else { return Ok((filter.search(text)?, None)) };
        let domain = request.domain.clone().or(pasted.as_ref().map(|key| key.domain.clone()));
        let domains = match &domain {
            Some(domain) => vec![domain.clone()],
            None => {
                let domains = self.domains.all();
                domains.iter().take(MAX_DOMAINS_TRIED).map(|known| known.domain.clone()).collect()
            }
        };
        let spellings = spellings(code);
        let keys: Vec<_> = (spellings.iter())
            .flat_map(|code| {
                domains.iter().map(|domain| LinkKey { domain: domain.clone(), code: code.clone() })
            })
            .collect();
        let (filter, now) = (filter.on_domain(domain), self.context.now());
        let mut found = Vec::new();
        for entry in self.entries(keys.iter().collect()).await? {
            found.extend(aliases::follow(&*self.store, entry).await?.and_then(Entry::into_link));
        }
        found.retain(|link| {
            owners.include(link.owner) && filter.matches(link, now) && !self.is_past_retention(link)
        });
        self.retain_by_health(&mut found, &filter).await?;
        let exact = found.into_iter().next();
        let words = match (&pasted, &exact) {
            (None, _) => text,
            (Some(_), Some(link)) => link.key.code.as_str(),
            (Some(_), None) => spellings.last().map_or(text, Code::as_str),
        };
        Ok((filter.search(words)?, exact))
    }
}

/// Returns the codes that a redirect would try, in the same order.
pub(crate) fn spellings(code: Code) -> Vec<Code> {
    let bare = code.without_trailing_punctuation();
    let previewed = bare.as_ref().unwrap_or(&code).previewed();
    [Some(code), bare, previewed].into_iter().flatten().collect()
}
