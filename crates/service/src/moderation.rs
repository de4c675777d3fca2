//! What happens to links after they are made: reports, administrators' decisions, and rescans.

mod accounts;
mod advisories;
mod blocklist;
mod feeds;
mod flagged;
mod reports;
mod rescan;
mod scans;
mod takedown;
mod walk;

use std::sync::Arc;

pub use feeds::HeldByFeeds;
use futures_util::{FutureExt, future::join};
use hopwell_core::{
    Entry, Label, Link, LinkKey, Restriction,
    ports::{Analytics, Directory, LinkStore},
};
pub use reports::ReportedLink;
use rescan::Against;
use takedown::Takedown;
use tokio::sync::Notify;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Caller},
    cluster::Cluster,
    domains::DomainTable,
    limits::Limiter,
    links::{Decision, Links, Precondition},
    safety::{SafetyConfig, Screen},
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
    links: Arc<Links>,
    screen: Arc<Screen>,
    report_limiter: Limiter,
    takedown: Takedown,
    /// This node may have added or lifted an advisory.
    flagged_changed: Notify,
}

impl Moderator {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        links: &Arc<Links>,
        screen: &Arc<Screen>,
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
            links: links.clone(),
            screen: screen.clone(),
            report_limiter: wiring.limiter(),
            takedown: Takedown::default(),
            flagged_changed: Notify::new(),
        });
        let (background, config) = (&wiring.context.background, &wiring.config.safety);
        background.until_stopped(moderator.clone().keep_taking_down());
        background.until_stopped(moderator.clone().keep_asking_services());
        background.until_stopped(moderator.clone().keep_counting_reports());
        background.until_stopped(moderator.clone().keep_listing_flagged());
        let remote_rate = config.remote_rescan_rate.filter(|_| screen.remote.is_configured());
        let remote = remote_rate.map(|rate| (Against::Services, rate));
        for (against, rate) in remote.into_iter().chain([(Against::Lists, config.rescan_rate)]) {
            background.to_completion(moderator.clone().rescan_until_stopped(against, rate));
        }
        moderator
    }

    async fn keep_asking_services(self: Arc<Self>) {
        let asking = || join(self.keep_scanning_queue(), self.keep_advisories_fresh()).map(drop);
        self.cluster.while_leading(asking).await;
    }

    /// This also upholds the link's reports, unless the directory is away with them.
    pub async fn block(&self, caller: &Caller, key: &LinkKey, note: Option<Label>) -> Result<()> {
        let note = note.map(|note| note.as_str().to_owned());
        let judge = |link: &Link| {
            Decision::if_any(link, "The reason for the block was changed.", |safety| {
                safety.lift(|old| note.is_some() && matches!(old, Restriction::Blocked { .. }));
                safety.impose(Restriction::Blocked { note: note.clone() });
            })
        };
        let link = self.decide(caller, key, &Precondition::AnyVersion, judge).await?;
        if caller.is_recalled { Ok(()) } else { self.close_as_upheld(&link.key).await }
    }

    /// Lifts all that is held against a link, in a way that no rescan undoes. `seen` keeps the
    /// owner from changing the destination between the look and the click.
    pub async fn release(&self, caller: &Caller, key: &LinkKey, seen: &Precondition) -> Result<()> {
        self.screen.lists.loaded().await?;
        self.screen.lists.catch_up().await?;
        let judge = |link: &Link| {
            link.safety.in_force()?;
            Decision::if_any(link, "Released by an administrator.", |safety| {
                // A link shows one entry, and a second that covers it would take it down again.
                let is_entry = |one: &&Restriction| matches!(one, Restriction::Blocklist { .. });
                if link.safety.restrictions().iter().any(|one| is_entry(&one)) {
                    let findings = self.screen.lists.findings(&link.settings);
                    findings.iter().filter(is_entry).for_each(|entry| safety.pardon(entry));
                }
                safety.release();
            })
        };
        let was = self.decide(caller, key, seen, judge).await?;
        if was.safety.restrictions().contains(&Restriction::Reported) {
            self.directory.remove_reports_of(&was.key).await?;
        }
        if let Some(owner) = was.owner {
            self.screen.scores.remove(owner, Some(&subject_of(&was.key))).await?;
        }
        Ok(())
    }

    /// Gives the link as it was.
    async fn decide(
        &self,
        caller: &Caller,
        key: &LinkKey,
        seen: &Precondition,
        judge: impl Fn(&Link) -> Option<Decision>,
    ) -> Result<Link> {
        self.must_moderate(caller).await?;
        let judge = |link: &Link| seen.check(link).ok().and_then(|()| judge(link));
        let was = self.links.decide(key, Some(caller.user), judge).await?;
        self.flagged_changed.notify_one();
        match was {
            Some(Entry::Live(link)) => seen.check(&link).map(|()| link),
            Some(Entry::Tombstone(_, fate)) => Err(Error::Gone(fate)),
            Some(Entry::Damaged(link)) => Err(Error::Damaged(link)),
            None => Err(Error::NotFound("link")),
        }
    }

    /// It does not count as a write under way, since a takedown waits for those.
    async fn must_moderate(&self, caller: &Caller) -> Result<()> {
        caller.must_be_admin()?;
        self.accounts.begin_write(caller).await.map(drop)
    }
}

/// What a strike for an upheld report is about.
fn subject_of(key: &LinkKey) -> String {
    format!("{}/{}", key.domain, key.code)
}
