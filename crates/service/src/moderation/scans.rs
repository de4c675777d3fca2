//! Background checks of links with the remote threat services.
//!
//! The scan queue consists of the links that have the `Unscanned` restriction. That restriction is
//! written atomically with the link, so a scan cannot be lost.

use std::time::Duration;

use futures_util::future::try_join_all;
use hopwell_core::{
    Backoff, Link, LinkFilter, Owners, Page, Position, Restriction, Status, ports::StoreResult,
};
use tokio::time::sleep;

use super::Moderator;
use crate::{
    links::Decision,
    random::jittered,
    safety::{NoVerdict, Purpose},
};

pub(super) const SCANS_AT_ONCE: usize = 8;
pub(super) const POLL_EVERY: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(60);
pub(super) const BACKOFF: Backoff = Backoff::new(POLL_EVERY.saturating_mul(2), MAX_PAUSE);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scan {
    Answered,
    Failed,
    OverBudget,
}

impl Moderator {
    pub(super) async fn keep_scanning_queue(&self) {
        let (mut reached, mut backoff) = (None, BACKOFF);
        loop {
            // The scan resumes at its last position, so that a link that always fails blocks no
            // others.
            let made_progress = self.scan_next(&mut reached).await.unwrap_or(false);
            if made_progress && reached.is_none() && !self.screener.remote.is_configured() {
                return;
            }
            if !made_progress {
                sleep(backoff.next_delay()).await;
                continue;
            }
            backoff.reset();
            if reached.is_none() {
                sleep(jittered(POLL_EVERY)).await;
            }
        }
    }

    /// Returns whether the scan made progress.
    async fn scan_next(&self, reached: &mut Option<Position>) -> StoreResult<bool> {
        let page =
            self.links_restricted_by(Restriction::UNSCANNED, *reached, SCANS_AT_ONCE).await?;
        let scans = page.links.iter().map(|link| self.scan(link, scan_purpose(link)));
        let scans = try_join_all(scans).await?;
        // When the quota runs out, restart at the newest link, so that it does not wait behind a
        // whole import.
        *reached = page.next.filter(|_| !scans.contains(&Scan::OverBudget));
        Ok(scans.contains(&Scan::Answered) || !scans.contains(&Scan::Failed))
    }

    /// Links that can no longer be visited are skipped, because each request may cost money.
    pub(super) fn is_worth_scanning(&self, link: &Link) -> bool {
        let status = link.status(self.context.now());
        matches!(status, Status::Active | Status::Scheduled | Status::Paused)
    }

    /// A link that gets no verdict waits for the next round.
    pub(super) async fn rescan_remotely(&self, links: Vec<Link>) -> StoreResult<()> {
        for some in links.chunks(SCANS_AT_ONCE) {
            let scans = try_join_all(some.iter().map(|link| self.scan_within_budget(link))).await?;
            self.context.metrics.safety.rescanned_remotely.inc_by(some.len() as u64);
            if !scans.contains(&Scan::Answered) {
                sleep(MAX_PAUSE).await;
            }
        }
        Ok(())
    }

    async fn scan_within_budget(&self, link: &Link) -> StoreResult<Scan> {
        loop {
            match self.scan(link, Purpose::Backlog).await? {
                Scan::OverBudget => sleep(jittered(POLL_EVERY)).await,
                scan => return Ok(scan),
            }
        }
    }

    pub(super) async fn scan(&self, asked: &Link, purpose: Purpose) -> StoreResult<Scan> {
        let verdict = self.screener.remote.check_in_background(&asked.settings, purpose).await;
        let advisory = match verdict {
            Ok(advisory) => advisory,
            Err(NoVerdict::OverBudget) => return Ok(Scan::OverBudget),
            Err(NoVerdict::Failed(_)) => return Ok(Scan::Failed),
        };
        let decide_on = |link: &Link| {
            let is_same = link.settings.destinations().eq(asked.settings.destinations());
            self.on_verdict(link, advisory.as_ref()).filter(|_| is_same)
        };
        if decide_on(asked).is_some() {
            self.links.decide(&asked.key, None, decide_on).await?;
            if advisory.is_some() || !asked.safety.has(Restriction::UNSCANNED) {
                self.flagged_changed.notify_one();
            }
        }
        Ok(Scan::Answered)
    }

    fn on_verdict(&self, link: &Link, advisory: Option<&Restriction>) -> Option<Decision> {
        let reason = match self.screener.remote.is_configured() {
            true if advisory.is_some() => "The remote scan found a threat.",
            true => "The remote scan found nothing against the destination.",
            false => "Remote scans have been turned off.",
        };
        Decision::if_any(link, reason, |safety| {
            safety.lift(|old| [Restriction::UNSCANNED, Restriction::GOOGLE].contains(&old.kind()));
            safety.lift(|old| *old == Restriction::Lapsed && self.screener.remote.is_configured());
            advisory.into_iter().for_each(|advisory| safety.impose(advisory.clone()));
        })
    }

    pub(super) async fn links_restricted_by(
        &self,
        kind: &'static str,
        after: Option<Position>,
        limit: usize,
    ) -> StoreResult<Page> {
        let filter = LinkFilter::default().restricted_by(Some(kind));
        self.links.page(Owners::All, filter, after, limit).await
    }
}

/// Links that a user created or edited take priority over imported ones.
fn scan_purpose(link: &Link) -> Purpose {
    let is_as_imported = link.import.is_some() && link.version == 1;
    if is_as_imported { Purpose::Backlog } else { Purpose::NewDestination }
}
