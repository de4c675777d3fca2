//! Refreshes Google's verdicts as often as its terms require, and withdraws those that are too old.
//!
//! Safe Browsing allows a warning only for a verdict from the last 30 minutes, and its cache may
//! have used 10 of them. Web Risk allows a warning only until the verdict expires. A link whose
//! advisory is withdrawn stays blocked as *lapsed*, and its page makes no claim about the
//! destination.

use std::{collections::HashSet, time::Duration};

use futures_util::future::try_join_all;
use hopwell_core::{
    Link, Restriction,
    ports::{Advisor, StoreResult},
    time,
};
use jiff::Timestamp;
use tokio::time::sleep;

use super::{
    Moderator,
    scans::{BACKOFF, POLL_EVERY, SCANS_AT_ONCE, Scan},
};
use crate::{checkpoint, links::Decision, safety::Purpose};

const CHECKPOINT: &str = "advisories";
const SAVE_EVERY: Duration = Duration::from_secs(5 * 60);
/// Web Risk charges for each confirmation, and a phisher can create any number of links.
const MAX_PAID_DESTINATIONS: usize = 10;

/// Returns how often to confirm an advisory, and how long it stays valid while confirming fails.
fn freshness(advisor: Advisor) -> (Duration, Duration) {
    let (every, grace) = match advisor {
        Advisor::SafeBrowsing => (10 * 60, 18 * 60),
        Advisor::WebRisk => (15, 0),
    };
    (Duration::from_secs(every), Duration::from_secs(grace))
}

/// The destinations that one round checks. Repeats are free, because the client caches verdicts.
struct Round {
    destinations: HashSet<String>,
    max_destinations: usize,
}

impl Round {
    /// Returns whether the link's destinations fit into this round.
    fn admit(&mut self, link: &Link) -> bool {
        let all = link.settings.destinations().map(|destination| destination.as_str());
        let new: HashSet<_> = all.filter(|one| !self.destinations.contains(*one)).collect();
        let fits = self.destinations.len() + new.len() <= self.max_destinations;
        if fits {
            self.destinations.extend(new.into_iter().map(str::to_owned));
        }
        fits
    }
}

impl Moderator {
    /// If no threat service is configured, runs one round to lift the advisories of a former one.
    pub(super) async fn keep_advisories_fresh(&self) {
        let services = &self.config.threat_services;
        let every = services.iter().map(|service| freshness(service.advisor()).0).min();
        // The time is stored, so that starting before the network is up does not make every
        // advisory lapse.
        let stored = checkpoint::load::<Timestamp>(&*self.directory, CHECKPOINT).await;
        let (mut confirmed_at, mut backoff) = (stored.unwrap_or_default(), BACKOFF);
        let mut saved_at = confirmed_at;
        loop {
            let (now, mut pause) = (self.context.now(), POLL_EVERY);
            if every.is_none_or(|every| now >= time::after(confirmed_at, every)) {
                match self.run_round(confirmed_at).await {
                    Ok(true) if every.is_none() => return,
                    Ok(true) => (confirmed_at, backoff) = (now, BACKOFF),
                    Ok(false) | Err(_) => pause = backoff.next_delay(),
                }
            }
            if confirmed_at >= time::after(saved_at, SAVE_EVERY)
                && checkpoint::save(&*self.directory, CHECKPOINT, &confirmed_at).await.is_ok()
            {
                saved_at = confirmed_at;
            }
            sleep(pause).await;
        }
    }

    /// Returns whether all remaining advisories were confirmed.
    async fn run_round(&self, confirmed_at: Timestamp) -> StoreResult<bool> {
        let limits = self.config.threat_services.iter().map(|service| match service.advisor() {
            Advisor::WebRisk => MAX_PAID_DESTINATIONS,
            advisor => self.screener.remote.quota.confirmations(freshness(advisor).0),
        });
        let max_destinations = limits.min().unwrap_or(usize::MAX);
        let mut round = Round { destinations: HashSet::new(), max_destinations };
        let are_all_confirmed = self.confirm_all(&mut round, confirmed_at).await?;
        if are_all_confirmed && self.screener.remote.is_configured() {
            self.check_lapsed(&mut round).await?;
        }
        Ok(are_all_confirmed)
    }

    async fn confirm_all(&self, round: &mut Round, confirmed_at: Timestamp) -> StoreResult<bool> {
        let (mut reached, mut are_all_confirmed) = (None, true);
        loop {
            let page =
                self.links_restricted_by(Restriction::GOOGLE, reached, SCANS_AT_ONCE).await?;
            let confirmations = page.links.iter().filter_map(|link| {
                // Do not spend a request on an advisory that a more severe restriction hides.
                let considered = if self.screener.remote.is_configured() { 1 } else { usize::MAX };
                let mut restrictions = link.safety.restrictions().iter().take(considered);
                let advisor = restrictions.find_map(|one| match one {
                    Restriction::Google { advisor, .. } => Some(*advisor),
                    _ => None,
                })?;
                Some(self.confirm(link, advisor, round.admit(link), confirmed_at))
            });
            let confirmations: Vec<_> = confirmations.collect();
            are_all_confirmed &= !try_join_all(confirmations).await?.contains(&false);
            reached = page.next;
            if reached.is_none() {
                return Ok(are_all_confirmed);
            }
        }
    }

    /// Returns whether the advisory is now confirmed or withdrawn.
    async fn confirm(
        &self,
        link: &Link,
        advisor: Advisor,
        may_ask: bool,
        confirmed_at: Timestamp,
    ) -> StoreResult<bool> {
        if may_ask {
            if self.scan(link, Purpose::Confirmation).await? == Scan::Answered {
                return Ok(true);
            }
            if self.context.now() < time::after(confirmed_at, freshness(advisor).1) {
                return Ok(false);
            }
        }
        let withdraw = |link: &Link| {
            link.safety.has(Restriction::GOOGLE).then_some(())?;
            Decision::if_any(link, "The advisory could not be confirmed.", |safety| {
                safety.lift(|restriction| restriction.kind() == Restriction::GOOGLE);
                safety.impose(Restriction::Lapsed);
            })
        };
        self.links.decide(&link.key, None, withdraw).await?;
        self.flagged_changed.notify_one();
        Ok(true)
    }

    /// Gets a new verdict for as many lapsed links as fit into the round.
    async fn check_lapsed(&self, round: &mut Round) -> StoreResult<()> {
        let mut reached = None;
        loop {
            let mut page =
                self.links_restricted_by(Restriction::LAPSED, reached, SCANS_AT_ONCE).await?;
            page.links.retain(|link| link.safety.in_force() == Some(&Restriction::Lapsed));
            let admitted = page.links.iter().filter(|link| round.admit(link));
            let scans: Vec<_> =
                admitted.map(|link| self.scan(link, Purpose::Confirmation)).collect();
            try_join_all(scans).await?;
            reached = page.next;
            if reached.is_none() {
                return Ok(());
            }
        }
    }
}
