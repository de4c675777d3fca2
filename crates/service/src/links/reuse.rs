//! Finds an existing link that can stand in for a new one.

use std::collections::BTreeSet;

use hopwell_core::{Link, LinkFilter, Status, time};

use super::{Author, LinkView, Links, NewLink, validation};
use crate::Result;

/// While the search index is being built, a page covers only so many links. A second link to a
/// destination does less harm than a long wait.
const MAX_PAGES: usize = 10;
const LINKS_AT_ONCE: usize = 500;

/// Which links can stand in for a new one. All have its destination and domain, and its alias if it
/// has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    /// Both links are plain, and have the same redirect status and expiry.
    Plain,
    /// Like `Plain`, and the link has the new one's title and tags, if that has any.
    Labelled,
    /// Both have the same start, expiry and click limit, and the same tags if the new one has any.
    /// The link has no A/B test.
    Matching,
}

impl Links {
    /// Returns the newest link that fits.
    pub(super) async fn find_to_reuse(
        &self,
        author: &Author,
        new: &NewLink,
    ) -> Result<Option<LinkView>> {
        let Some((reuse, owner)) = new.reuse.zip(new.owner(author)) else { return Ok(None) };
        validation::check_domain(&self.domains, &new.domain)?;
        let filter = LinkFilter::default().on_domain(Some(new.domain.clone())).outside_bin();
        let (filter, mut after) = (filter.leading_to(&new.settings.destination), None);
        for _ in 0..MAX_PAGES {
            let page = self.page(owner.into(), filter.clone(), after, LINKS_AT_ONCE).await?;
            if let Some(link) = page.links.into_iter().find(|link| self.fits(link, new, reuse)) {
                return Ok(Some(LinkView { was_found: true, ..self.view_with_clicks(link).await }));
            }
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        Ok(None)
    }

    fn fits(&self, link: &Link, new: &NewLink, reuse: Reuse) -> bool {
        let (has, wants, now) = (&link.settings, &new.settings, self.context.now());
        let alias = new.alias.as_ref().map(|alias| alias.code().folded());
        // A link with an external id may be sent elsewhere by its program at any time.
        let is_free_to_share = has.extra.external_id.is_none() && has.campaign.password.is_none();
        let lasts = match self.default_ttl.filter(|_| new.takes_default_ttl) {
            Some(ttl) => has.expires_at.is_none_or(|end| end >= time::after(now, ttl / 2)),
            None => has.expires_at == wants.expires_at,
        };
        let is_plain =
            has.is_plain() && wants.is_plain() && has.redirect_status == wants.redirect_status;
        let [had, wanted] = [has, wants].map(|it| BTreeSet::from_iter(it.tags.folded()));
        let has_tags = wanted.is_empty() || had == wanted;
        let is_alike = match reuse {
            Reuse::Plain => is_plain,
            Reuse::Labelled => {
                is_plain && has_tags && (wants.title.is_none() || has.title == wants.title)
            }
            Reuse::Matching => {
                has_tags
                    && has.campaign.split.as_slice().is_empty()
                    && has.campaign.starts_at == wants.campaign.starts_at
                    && has.campaign.max_clicks == wants.campaign.max_clicks
            }
        };
        is_alike
            && lasts
            && has.extra.archived == wants.extra.archived
            && (has.extra.skip_health_checks || !wants.extra.skip_health_checks)
            && is_free_to_share
            && matches!(link.status(now), Status::Active | Status::Scheduled)
            && link.safety.restrictions().is_empty()
            && alias.is_none_or(|alias| alias == link.key.code.folded())
    }
}
