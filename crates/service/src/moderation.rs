//! Moderation of existing links: abuse reports, administrators' decisions, and rescans.

mod abuse_reports;
mod accounts;
mod advisories;
mod blocklist;
mod flagged;
mod rescan;
mod scans;
mod takedown;
mod threat_feeds;
mod walk;

use std::sync::Arc;

pub use abuse_reports::ReportedLink;
use futures_util::{FutureExt, future::join};
use hopwell_core::{
    AuditAction, Entry, Label, Link, LinkKey, Restriction,
    ports::{Analytics, Directory, LinkStore},
};
use rescan::RescanKind;
use takedown::Takedown;
pub use threat_feeds::HeldByThreatFeeds;
use tokio::sync::Notify;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Caller},
    audit::Recorder,
    cluster::Cluster,
    domains::DomainTable,
    limits::Limiter,
    links::{Decision, Links, Precondition},
    mail::Outbox,
    safety::{SafetyConfig, Screener},
    webhooks::Events,
};

pub struct Moderator {
    context: Arc<Context>,
    config: SafetyConfig,
    cluster: Arc<Cluster>,
    directory: Arc<dyn Directory>,
    store: Arc<dyn LinkStore>,
    analytics: Arc<dyn Analytics>,
    domains: Arc<DomainTable>,
    accounts: Arc<Accounts>,
    audit: Arc<Recorder>,
    outbox: Option<Arc<Outbox>>,
    events: Events,
    links: Arc<Links>,
    screener: Arc<Screener>,
    report_limiter: Limiter,
    takedown: Takedown,
    /// Notified when this node may have added or lifted a Google advisory.
    flagged_changed: Notify,
}

impl Moderator {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        links: &Arc<Links>,
        screener: &Arc<Screener>,
        outbox: &Option<Arc<Outbox>>,
    ) -> Arc<Self> {
        let moderator = Arc::new(Self {
            context: wiring.context.clone(),
            config: wiring.config.safety.clone(),
            cluster: wiring.cluster.clone(),
            directory: wiring.ports.directory.clone(),
            store: wiring.ports.links.clone(),
            analytics: wiring.ports.analytics.clone(),
            domains: wiring.domains.clone(),
            accounts: accounts.clone(),
            audit: wiring.audit.clone(),
            outbox: outbox.clone(),
            events: Events::new(wiring),
            links: links.clone(),
            screener: screener.clone(),
            report_limiter: wiring.limiter(),
            takedown: Takedown::default(),
            flagged_changed: Notify::new(),
        });
        let (background, config) = (&wiring.context.background, &wiring.config.safety);
        background.until_stopped(moderator.clone().keep_taking_down());
        background.until_stopped(moderator.clone().keep_scanning_remotely());
        background.until_stopped(moderator.clone().keep_counting_reports());
        background.until_stopped(moderator.clone().keep_listing_flagged());
        let remote_rate = config.remote_rescan_rate.filter(|_| screener.remote.is_configured());
        let remote = remote_rate.map(|rate| (RescanKind::Services, rate));
        for (kind, rate) in remote.into_iter().chain([(RescanKind::Blocklists, config.rescan_rate)])
        {
            background.to_completion(moderator.clone().rescan_until_stopped(kind, rate));
        }
        moderator
    }

    async fn keep_scanning_remotely(self: Arc<Self>) {
        let asking = || join(self.keep_scanning_queue(), self.keep_advisories_fresh()).map(drop);
        self.cluster.while_leading(asking).await;
    }

    /// Also upholds the link's abuse reports, unless the directory, which stores them, is down.
    pub async fn block(&self, caller: &Caller, key: &LinkKey, note: Option<Label>) -> Result<()> {
        let note = note.map(|note| note.as_str().to_owned());
        let decide_on = |link: &Link| {
            Decision::if_any(link, "The reason for the block was changed.", |safety| {
                safety.lift(|old| note.is_some() && matches!(old, Restriction::Blocked { .. }));
                safety.impose(Restriction::Blocked { note: note.clone() });
            })
        };
        let link = self.decide(caller, key, &Precondition::AnyVersion, decide_on).await?;
        let event =
            self.audit.event(caller, AuditAction::LinkBlocked, link.key.name()).within(link.owner);
        if caller.is_stale {
            self.audit.record_later(event);
            return Ok(());
        }
        self.audit.record(event).await;
        self.close_as_upheld(caller, &link.key).await
    }

    /// Lifts all of a link's restrictions, so that no rescan restores them. `seen` makes this fail
    /// if the owner changed the destination after the administrator looked at it.
    pub async fn release(&self, caller: &Caller, key: &LinkKey, seen: &Precondition) -> Result<()> {
        self.screener.blocklists.loaded().await?;
        self.screener.blocklists.refresh().await?;
        let decide_on = |link: &Link| {
            link.safety.in_force()?;
            Decision::if_any(link, "Released by an administrator.", |safety| {
                // A link records only one blocklist entry. Pardon all that match, or the next would
                // block it again.
                let is_entry = |one: &&Restriction| matches!(one, Restriction::Blocklist { .. });
                if link.safety.restrictions().iter().any(|one| is_entry(&one)) {
                    let findings = self.screener.blocklists.findings(&link.settings);
                    findings.iter().filter(is_entry).for_each(|entry| safety.pardon(entry));
                }
                safety.release();
            })
        };
        let was = self.decide(caller, key, seen, decide_on).await?;
        if was.safety.in_force().is_some() {
            let event = self.audit.event(caller, AuditAction::LinkReleased, was.key.name());
            self.audit.record(event.within(was.owner)).await;
        }
        if was.safety.restrictions().contains(&Restriction::Reported) {
            self.directory.remove_reports_of(&was.key).await?;
        }
        for author in was.authors().all() {
            self.screener.scores.remove(author, Some(&subject_of(&was.key))).await?;
        }
        Ok(())
    }

    /// Returns the link as it was before the decision.
    async fn decide(
        &self,
        caller: &Caller,
        key: &LinkKey,
        seen: &Precondition,
        decide_on: impl Fn(&Link) -> Option<Decision>,
    ) -> Result<Link> {
        self.must_moderate(caller).await?;
        let decide_on = |link: &Link| seen.check(link).ok().and_then(|()| decide_on(link));
        let was = self.links.decide(key, Some(caller.user), decide_on).await?;
        self.flagged_changed.notify_one();
        match was {
            Some(Entry::Live(link)) => seen.check(&link).map(|()| link),
            Some(Entry::Tombstone(_, fate)) => Err(Error::Gone(fate)),
            Some(Entry::Damaged(link)) => Err(Error::Damaged(link)),
            Some(Entry::Alias(..)) | None => Err(Error::NotFound("link")),
        }
    }

    /// The write guard is dropped at once, because a takedown waits for all writes in progress.
    async fn must_moderate(&self, caller: &Caller) -> Result<()> {
        caller.must_be_admin()?;
        self.accounts.begin_write(caller).await.map(drop)
    }
}

/// Returns the subject of the strike that an upheld abuse report causes.
fn subject_of(key: &LinkKey) -> String {
    format!("{}/{}", key.domain, key.code)
}
