//! Filters links by health. That is kept in the directory, which cannot be joined with the links.

use hopwell_core::{
    Entry, Link, LinkFilter, LinkQuery, Page, Position, health::State, ports::StoreResult,
};

use super::{Links, read::READS_AT_ONCE};

/// Bounds the work for a workspace that has few of the server's broken links.
const MAX_READ_PER_PAGE: usize = 5_000;

impl Links {
    /// Starts from the health records, since few links are in this state.
    pub(super) async fn page_in_state(&self, state: State, query: &LinkQuery) -> StoreResult<Page> {
        let after = query.after.unwrap_or(Position::MAX);
        let listed = self.health.links_in_state(state, after, MAX_READ_PER_PAGE).await?;
        let mut page = Page { links: Vec::new(), damaged: Vec::new(), next: None };
        let is_wanted =
            |link: &Link| query.owners.include(link.owner) && query.filter.matches(link, query.now);
        for some in listed.chunks(READS_AT_ONCE) {
            let entries = self.entries(some.iter().map(|(_, key)| key).collect()).await?;
            for link in entries.into_iter().flatten().filter_map(Entry::into_link).filter(is_wanted)
            {
                if page.links.len() == query.limit {
                    return Ok(Page { next: page.links.last().map(Position::of), ..page });
                }
                page.links.push(link);
            }
        }
        Ok(Page { next: listed.get(MAX_READ_PER_PAGE - 1).map(|last| last.0), ..page })
    }

    pub(super) async fn retain_by_health(
        &self,
        links: &mut Vec<Link>,
        filter: &LinkFilter,
    ) -> StoreResult<()> {
        let Some(wanted) = filter.health() else { return Ok(()) };
        let records = self.health.records(links.iter()).await?;
        links.retain(|link| self.health.of(link, records.get(&link.id), None).state == wanted);
        Ok(())
    }
}
