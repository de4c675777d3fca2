//! Screens a destination before a link may point to it. Redirects never wait for these checks.

mod admin_lists;
mod blocklists;
mod digest;
mod flagged;
mod quota;
mod remote;
mod score;
mod scores;
mod threat_feeds;

use std::{sync::Arc, time::Duration};

pub(crate) use blocklists::Blocklists;
use flagged::FlaggedPages;
use hopwell_core::{
    Canonical, Destination, Disguise, InvalidDestination, LinkSettings, Pattern, Rate, Restriction,
    Safety, Scheme,
    ports::{ThreatFeed, ThreatService},
};
pub(crate) use quota::Purpose;
pub(crate) use remote::NoVerdict;
use remote::RemoteScanner;
pub use score::{HELD_AT, SLOWED_AT, Score, ScorePart, Trust};
use scores::Scores;
pub use threat_feeds::ThreatFeedHealth;

use crate::{Context, Error, Result, Wiring, accounts::Author};

#[derive(Clone)]
pub struct SafetyConfig {
    pub threat_feeds: Vec<Arc<dyn ThreatFeed>>,
    pub threat_feed_refresh: Duration,
    /// An empty list allows every host.
    pub allowlist: Vec<Pattern>,
    pub schemes: Vec<Scheme>,
    pub threat_services: Vec<Arc<dyn ThreatService>>,
    /// Requests per day, at least 300.
    pub safe_browsing_quota: u32,
    /// How long a create waits for the threat services.
    pub scan_timeout: Duration,
    pub hold_unscanned: bool,
    pub rescan_every: Duration,
    pub rescan_rate: Rate,
    /// `None` rescans existing links only against the local blocklists.
    pub remote_rescan_rate: Option<Rate>,
    /// How many different reporters give a link a warning page.
    pub reports_to_warn: Option<usize>,
}

pub(crate) struct Screener {
    context: Arc<Context>,
    allowlist: Vec<Pattern>,
    schemes: Vec<Scheme>,
    hold_unscanned: bool,
    pub blocklists: Arc<Blocklists>,
    pub remote: RemoteScanner,
    pub flagged: FlaggedPages,
    pub scores: Scores,
}

impl Screener {
    pub fn start(wiring: &Wiring) -> Arc<Self> {
        Arc::new(Self {
            context: wiring.context.clone(),
            allowlist: wiring.config.safety.allowlist.clone(),
            schemes: wiring.config.safety.schemes.clone(),
            hold_unscanned: wiring.config.safety.hold_unscanned,
            blocklists: Blocklists::start(wiring),
            remote: RemoteScanner::new(wiring),
            flagged: FlaggedPages::default(),
            scores: Scores::new(wiring),
        })
    }

    /// Checks the operator's rules for destinations. Breaking one of them does not count as abuse.
    pub fn check_policy(&self, author: &Author, settings: &LinkSettings) -> Result<()> {
        let allowlist = &self.allowlist;
        let is_anonymous = author.user().is_none();
        for to in settings.destinations() {
            let refusal = match self.schemes.iter().find(|it| it.as_str() == to.scheme()) {
                None => InvalidDestination::SchemeNotAllowed(to.scheme().into()),
                Some(scheme) if scheme.is_web() || !is_anonymous => continue,
                Some(_) => InvalidDestination::SchemeNeedsAccount(to.scheme().into()),
            };
            return Err(Error::in_link(settings, to, refusal));
        }
        if allowlist.is_empty() && !is_anonymous {
            return Ok(());
        }
        for to in settings.destinations() {
            // In an app's address such as `market://details`, a name without a dot is no site.
            let is_site = |it: &Canonical| to.is_web() || it.host.as_str().contains('.');
            let Some(Canonical { host, .. }) = Canonical::of(to).filter(is_site) else { continue };
            let is_allowed =
                host.and_parents().any(|name| allowlist.iter().any(|entry| entry.key() == name));
            let refusal = match () {
                // The allowlist overrides the other rules, because a company's own hosts are often
                // private.
                () if is_allowed => continue,
                () if !allowlist.is_empty() => "is not on this server's allowlist",
                () if host.is_private() => "is a private address, which needs an account",
                () if host.is_shortener() => "is another shortener. Give the address behind it",
                () => continue,
            };
            return Err(Error::Unsafe(format!("The host {} {refusal}.", host.as_str())));
        }
        Ok(())
    }

    /// Refuses a known threat, and adds a restriction to `safety` for a destination that is only
    /// suspicious.
    pub async fn screen(
        &self,
        author: &Author,
        settings: &LinkSettings,
        mut safety: Safety,
    ) -> Result<Safety> {
        self.blocklists.loaded().await?;
        let mut finding = self.blocklists.findings(settings).into_iter().next();
        if finding.is_none() {
            match self.remote.check_in_foreground(settings).await {
                Ok(advisory) => finding = advisory,
                Err(_) => safety.impose(self.unscanned(settings)),
            }
        }
        if let Some(finding) = finding {
            self.record_refusal(author, settings).await;
            return Err(Error::Unsafe(finding.reason()));
        }
        let trust = match author {
            Author::User(caller) => self.scores.trust(caller).await?,
            Author::Anonymous(_) => Trust::Full,
        };
        Ok(with_suspicions(safety, settings, trust))
    }

    /// Screens without any I/O: the remote scan is queued, and no strike is recorded. The
    /// blocklists must already be loaded.
    pub fn screen_locally(&self, settings: &LinkSettings, trust: Trust) -> Result<Safety> {
        if let Some(finding) = self.blocklists.findings(settings).first() {
            return Err(Error::Unsafe(finding.reason()));
        }
        let mut safety = Safety::default();
        if self.remote.is_configured() {
            safety.impose(self.unscanned(settings));
        }
        Ok(with_suspicions(safety, settings, trust))
    }

    fn unscanned(&self, settings: &LinkSettings) -> Restriction {
        let is_suspect = self.flagged.covers(&self.context, settings);
        Restriction::Unscanned { held: self.hold_unscanned || is_suspect }
    }

    pub async fn record_refusal(&self, author: &Author, settings: &LinkSettings) {
        self.context.metrics.safety.refused.inc();
        let Author::User(caller) = author else { return };
        let is_listed = |to: &&Destination| !self.blocklists.findings_for([*to]).is_empty();
        let culprit = settings.destinations().find(is_listed).unwrap_or(&settings.destination);
        self.scores.record_refusal(caller, culprit).await;
    }
}

fn with_suspicions(mut safety: Safety, settings: &LinkSettings, trust: Trust) -> Safety {
    if let Some(how) = settings.destinations().find_map(Disguise::of) {
        safety.impose(Restriction::Disguised { how });
    }
    if trust == Trust::Held {
        safety.impose(Restriction::Review);
    }
    safety
}
