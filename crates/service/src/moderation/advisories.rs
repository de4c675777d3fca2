//! Keeps Google's verdicts as fresh as its terms demand, and withdraws those that are not.
//!
//! Safe Browsing allows a block only on a verdict of the last 30 minutes, of which its cache may
//! have used 10. Web Risk allows a warning only until the verdict expires, when its cache asks again.

use std::time::Duration;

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
    scans::{LONGEST_PAUSE, LOOK_EVERY},
};
use crate::{checkpoint, links::Decision};

const CHECKPOINT: &str = "advisories";
const SAVE_EVERY: Duration = Duration::from_secs(5 * 60);
/// Each confirmation by Web Risk is paid for, and a phisher can make any number of links.
const MOST_PAID_ADVISORIES: usize = 10;

/// How often to confirm, and how long an advisory stands while that fails.
fn freshness(advisor: Advisor) -> (Duration, Duration) {
    let (every, grace) = match advisor {
        Advisor::SafeBrowsing => (10 * 60, 18 * 60),
        Advisor::WebRisk => (15, 0),
    };
    (Duration::from_secs(every), Duration::from_secs(grace))
}

impl Moderator {
    /// Without a service, one round lifts what an earlier one left.
    pub(super) async fn keep_advisories_fresh(&self) {
        let services = &self.node.config.safety.threat_services;
        let every = services.iter().map(|service| freshness(service.advisor()).0).min();
        let (mut confirmed_at, mut pause) = (self.last_confirmation().await, LOOK_EVERY);
        let mut saved_at = confirmed_at;
        loop {
            let now = self.node.clock.now();
            if every.is_none_or(|every| now >= time::after(confirmed_at, every)) {
                match self.confirm_all(confirmed_at).await {
                    Ok(true) if every.is_none() => return,
                    Ok(true) => (confirmed_at, pause) = (now, LOOK_EVERY),
                    Ok(false) | Err(_) => pause = (pause * 2).min(LONGEST_PAUSE),
                }
            }
            if confirmed_at >= time::after(saved_at, SAVE_EVERY)
                && checkpoint::save(&self.node, CHECKPOINT, &confirmed_at).await.is_ok()
            {
                saved_at = confirmed_at;
            }
            sleep(pause).await;
        }
    }

    /// A start before the network is up must not set every flagged link free.
    async fn last_confirmation(&self) -> Timestamp {
        checkpoint::load(&self.node, CHECKPOINT).await.unwrap_or_default()
    }

    /// Says whether all that still stand were confirmed.
    async fn confirm_all(&self, confirmed_at: Timestamp) -> StoreResult<bool> {
        let (mut reached, mut paid, mut are_all_confirmed) = (None, 0, true);
        loop {
            let page = self.marked(Restriction::GOOGLE, reached).await?;
            let confirmations = page.links.iter().filter_map(|link| {
                // Under a graver restriction, an advisory is not worth a question.
                let considered = if self.screen.remote.is_configured() { 1 } else { usize::MAX };
                let advisor =
                    link.safety.restrictions().iter().take(considered).find_map(|one| {
                        if let Restriction::Google { advisor, .. } = one {
                            Some(*advisor)
                        } else {
                            None
                        }
                    })?;
                paid += usize::from(advisor == Advisor::WebRisk);
                let may_ask = advisor != Advisor::WebRisk || paid <= MOST_PAID_ADVISORIES;
                Some(self.confirm(link, advisor, may_ask, confirmed_at))
            });
            let confirmations: Vec<_> = confirmations.collect();
            are_all_confirmed &= !try_join_all(confirmations).await?.contains(&false);
            reached = page.next;
            if reached.is_none() {
                return Ok(are_all_confirmed);
            }
        }
    }

    /// Says whether the advisory is now confirmed or gone.
    async fn confirm(
        &self,
        link: &Link,
        advisor: Advisor,
        may_ask: bool,
        confirmed_at: Timestamp,
    ) -> StoreResult<bool> {
        if may_ask && self.scan(link).await? {
            return Ok(true);
        }
        if self.node.clock.now() < time::after(confirmed_at, freshness(advisor).1) {
            return Ok(false);
        }
        let successor = match advisor {
            Advisor::WebRisk => Restriction::Lapsed,
            // Its terms forbid even a silent block.
            Advisor::SafeBrowsing => {
                Restriction::Unscanned { held: self.node.config.safety.hold_unscanned }
            }
        };
        let withdraw = |link: &Link| {
            link.safety.has(Restriction::GOOGLE).then_some(())?;
            Decision::if_any(link, "The advisory could not be confirmed.", |safety| {
                safety.lift(|restriction| restriction.kind() == Restriction::GOOGLE);
                safety.impose(successor.clone());
            })
        };
        self.links.decide(&link.key, None, withdraw).await.map(|_| true)
    }
}
