//! What a destination has to pass before a link leads to it. No redirect waits for any of this.

mod decided;
mod digest;
mod feeds;
mod flagged;
mod lists;
mod quota;
mod remote;
mod score;
mod scores;

use std::{sync::Arc, time::Duration};

pub use feeds::FeedHealth;
use flagged::FlaggedPages;
use hopwell_core::{
    Canonical, Destination, Disguise, LinkSettings, Pattern, Rate, Restriction, Safety,
    ports::{ThreatFeed, ThreatService},
};
pub(crate) use lists::Lists;
pub(crate) use quota::Purpose;
pub(crate) use remote::NoVerdict;
use remote::Remote;
pub use score::{HELD_AT, SLOWED_AT, Score, ScorePart, Trust};
use scores::Scores;

use crate::{Context, Error, Result, Wiring, accounts::Author};

#[derive(Clone)]
pub struct SafetyConfig {
    pub feeds: Vec<Arc<dyn ThreatFeed>>,
    pub feed_refresh: Duration,
    /// Empty allows everything.
    pub allowlist: Vec<Pattern>,
    pub threat_services: Vec<Arc<dyn ThreatService>>,
    /// Requests a day. It is 300 at least.
    pub safe_browsing_quota: u32,
    /// How long a create waits for them.
    pub scan_timeout: Duration,
    pub hold_unscanned: bool,
    pub rescan_every: Duration,
    pub rescan_rate: Rate,
    /// `None` leaves old links to the local lists.
    pub remote_rescan_rate: Option<Rate>,
    /// So many reporters bring up the warning.
    pub reports_to_warn: Option<usize>,
}

pub(crate) struct Screen {
    context: Arc<Context>,
    allowlist: Vec<Pattern>,
    hold_unscanned: bool,
    pub lists: Arc<Lists>,
    pub remote: Remote,
    pub flagged: FlaggedPages,
    pub scores: Scores,
}

impl Screen {
    pub fn start(wiring: &Wiring) -> Arc<Self> {
        Arc::new(Self {
            context: wiring.context.clone(),
            allowlist: wiring.config.safety.allowlist.clone(),
            hold_unscanned: wiring.config.safety.hold_unscanned,
            lists: Lists::start(wiring),
            remote: Remote::new(wiring),
            flagged: FlaggedPages::default(),
            scores: Scores::new(wiring),
        })
    }

    /// The operator's rules of where links may lead. Breaking one is no sign of abuse.
    pub fn check_policy(&self, author: &Author, settings: &LinkSettings) -> Result<()> {
        let allowlist = &self.allowlist;
        let is_anonymous = author.owner().is_none();
        if allowlist.is_empty() && !is_anonymous {
            return Ok(());
        }
        for Canonical { host, .. } in settings.destinations().filter_map(Canonical::of) {
            let is_allowed =
                host.and_parents().any(|name| allowlist.iter().any(|entry| entry.key() == name));
            let refusal = match () {
                // The operator has named it, and a company's own hosts are often private.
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

    /// Refuses what is known to be bad, and adds to `safety` what is only in doubt.
    pub async fn screen(
        &self,
        author: &Author,
        settings: &LinkSettings,
        mut safety: Safety,
    ) -> Result<Safety> {
        self.lists.loaded().await?;
        let mut finding = self.lists.findings(settings).into_iter().next();
        if finding.is_none() {
            match self.remote.check_in_time(settings).await {
                Ok(advisory) => finding = advisory,
                Err(_) => safety.impose(self.unscanned(settings)),
            }
        }
        if let Some(finding) = finding {
            self.note_refusal(author, settings).await;
            return Err(Error::Unsafe(finding.reason()));
        }
        let trust = match author {
            Author::User(caller) => self.scores.trust(caller).await?,
            Author::Anonymous(_) => Trust::Full,
        };
        Ok(with_doubts(safety, settings, trust))
    }

    /// The same without waiting for anything: a remote scan is queued, and no strike is noted. The
    /// lists must be loaded.
    pub fn screen_in_bulk(&self, settings: &LinkSettings, trust: Trust) -> Result<Safety> {
        if let Some(finding) = self.lists.findings(settings).first() {
            return Err(Error::Unsafe(finding.reason()));
        }
        let mut safety = Safety::default();
        if self.remote.is_configured() {
            safety.impose(self.unscanned(settings));
        }
        Ok(with_doubts(safety, settings, trust))
    }

    fn unscanned(&self, settings: &LinkSettings) -> Restriction {
        let is_suspect = self.flagged.covers(&self.context, settings);
        Restriction::Unscanned { held: self.hold_unscanned || is_suspect }
    }

    pub async fn note_refusal(&self, author: &Author, settings: &LinkSettings) {
        self.context.metrics.safety.refused.inc();
        let Author::User(caller) = author else { return };
        let is_listed = |destination: &&Destination| {
            !self.lists.findings(&LinkSettings::leading_to((*destination).clone())).is_empty()
        };
        let culprit = settings.destinations().find(is_listed).unwrap_or(&settings.destination);
        self.scores.note_refusal(caller, culprit).await;
    }
}

fn with_doubts(mut safety: Safety, settings: &LinkSettings, trust: Trust) -> Safety {
    if let Some(how) = settings.destinations().find_map(Disguise::of) {
        safety.impose(Restriction::Disguised { how });
    }
    if trust == Trust::Held {
        safety.impose(Restriction::Review);
    }
    safety
}
