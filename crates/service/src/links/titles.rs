//! Gives a link the title of its page, unless a person has had a say in its title.

use hopwell_core::{
    Entry, Label, Link, LinkKey,
    ports::{StoreResult, Write},
    time,
};

use super::{Links, Precondition};
use crate::{Result, accounts::Caller};

const REASON: &str = "The title was taken from the destination.";
const ATTEMPTS: usize = 3;
const CHANGES_AT_ONCE: usize = 100;

impl Links {
    /// Does nothing if the link no longer has the destinations of `fetched`.
    pub(crate) async fn offer_title(&self, fetched: &Link, title: &Label) -> StoreResult<()> {
        for _ in 0..ATTEMPTS {
            let Some(Entry::Live(old)) = self.store.get(&fetched.key).await? else { break };
            let is_same = old.settings.destinations().eq(fetched.settings.destinations());
            if !is_same || old.is_binned() || !self.has_untouched_title(&old).await? {
                break;
            }
            let now = time::whole_seconds(self.context.now());
            let revised = old.revised(None, now, |link| link.settings.title = Some(title.clone()));
            let Some((link, mut change)) = revised else { break };
            change.reason = Some(REASON.into());
            if self.writer.update(&link, change).await? == Write::Applied {
                break;
            }
        }
        Ok(())
    }

    /// Returns the versions that a form for `version` may be saved over. A title that has arrived
    /// since then is no conflict.
    pub async fn unless_retitled(
        &self,
        caller: &Caller,
        key: &LinkKey,
        version: u32,
    ) -> Result<Precondition> {
        let later = self.history(caller, key, Some(version.saturating_add(2)), 1).await?.changes;
        let retitled =
            later.iter().filter(|it| it.version > version && it.reason.as_deref() == Some(REASON));
        Ok(Precondition::OneOf(retitled.map(|it| it.version).chain([version]).collect()))
    }

    /// A copy of a link should get the title of its own page.
    pub async fn without_fetched_title(&self, mut link: Link) -> Result<Link> {
        if self.has_untouched_title(&link).await? {
            link.settings.title = None;
        }
        Ok(link)
    }

    /// Whether the title is the server's own, or there never was one.
    async fn has_untouched_title(&self, link: &Link) -> StoreResult<bool> {
        let mut below = link.version + 1;
        while below > 2
            && let changes @ [.., oldest] =
                &self.store.history(link, below, CHANGES_AT_ONCE).await?[..]
        {
            if let Some(change) = changes.iter().find(|change| change.fields.contains_key("title"))
            {
                return Ok(change.reason.as_deref() == Some(REASON));
            }
            below = oldest.version;
        }
        Ok(link.settings.title.is_none())
    }
}
