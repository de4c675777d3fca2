//! Counts and releases the links that threat feeds have quarantined.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use hopwell_core::{AuditAction, Entry, Link, Restriction};

use super::Moderator;
use crate::{Result, accounts::Caller, links::Decision};

/// The restrictions that a feed can cause.
const KINDS: [&str; 2] = [Restriction::FEED, Restriction::FORWARDS];
const MAX_COUNTED_LINKS: usize = 1_000;
const RELEASED_AT_ONCE: usize = 100;

#[derive(Debug, Default)]
pub struct HeldByThreatFeeds {
    /// Counts by feed name. A feed may no longer be configured.
    pub links: BTreeMap<String, u64>,
    /// Only the newest links were counted.
    pub is_partial: bool,
}

impl Moderator {
    pub async fn held_by_threat_feeds(&self, caller: &Caller) -> Result<HeldByThreatFeeds> {
        caller.must_be_admin()?;
        let mut held = HeldByThreatFeeds::default();
        for kind in KINDS {
            let page = self.links_restricted_by(kind, None, MAX_COUNTED_LINKS).await?;
            let restrictions = page.links.iter().flat_map(|link| link.safety.restrictions());
            for name in restrictions.filter(|it| it.kind() == kind).filter_map(Restriction::feed) {
                *held.links.entry(name.to_owned()).or_default() += 1;
            }
            held.is_partial |= page.next.is_some();
        }
        Ok(held)
    }

    /// Lifts a feed's quarantine from the links that it no longer lists, and returns their number.
    /// With `even_if_listed`, it also overrules the feed for the links that it still lists.
    pub async fn release_from_threat_feed(
        &self,
        caller: &Caller,
        name: &str,
        even_if_listed: bool,
    ) -> Result<u64> {
        self.must_moderate(caller).await?;
        let blocklists = &self.screener.blocklists;
        blocklists.loaded().await?;
        blocklists.refresh().await?;
        let quarantine = Restriction::Feed { name: name.to_owned() };
        let is_listed = |link: &Link, held: &Restriction| match held {
            Restriction::Forwards { to, .. } => blocklists.findings_for([to]).contains(&quarantine),
            _ => blocklists.findings(&link.settings).contains(&quarantine),
        };
        let decide_on = |link: &Link| {
            let held = link.safety.restrictions().iter().filter(|it| it.feed() == Some(name));
            let due = Vec::from_iter(held.filter(|held| even_if_listed || !is_listed(link, held)));
            if due.is_empty() {
                return None;
            }
            Decision::if_any(link, "Released from the feed by an administrator.", |safety| {
                for held in due {
                    match is_listed(link, held) {
                        true => safety.pardon(held),
                        false => safety.lift(|one| one == held),
                    }
                }
                // Another feed may also list the destination.
                blocklists.apply(link, safety);
            })
        };
        let mut released = 0;
        for kind in KINDS {
            let mut after = None;
            loop {
                let page = self.links_restricted_by(kind, after, RELEASED_AT_ONCE).await?;
                let due = page.links.iter().filter(|link| decide_on(link).is_some());
                let decisions =
                    due.map(|link| self.links.decide(&link.key, Some(caller.user), decide_on));
                let were = try_join_all(decisions).await?.into_iter().flatten();
                let were = were.filter_map(Entry::into_link);
                released += were.filter_map(|was| decide_on(&was)).count();
                after = page.next;
                if after.is_none() {
                    break;
                }
            }
        }
        let event = self.audit.event(caller, AuditAction::FeedReleased, name);
        self.audit.record(event.with("released", released)).await;
        Ok(released as u64)
    }
}
