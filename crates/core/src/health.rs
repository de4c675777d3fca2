//! Whether a link's destinations still work. It is kept apart from the link, so that a check makes
//! no new version.

use std::str::FromStr;

use jiff::Timestamp;

use crate::{Destination, IconId, InvalidValue, Link, LinkId, LinkKey, LinkSettings, with_commas};

/// A link is broken after this many clear failures with no success between them.
pub const FAILURES_TO_BREAK: u32 = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Unknown,
    Ok,
    Unsure,
    Broken,
}

impl State {
    pub const ALL: [Self; 4] = [Self::Unknown, Self::Ok, Self::Unsure, Self::Broken];

    /// Returns the state's name in the API and in stores.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Ok => "ok",
            Self::Unsure => "unsure",
            Self::Broken => "broken",
        }
    }
}

impl FromStr for State {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let named = Self::ALL.into_iter().find(|state| state.name().eq_ignore_ascii_case(text));
        named.ok_or_else(|| InvalidValue::new("`health` is unknown, ok, unsure or broken."))
    }
}

/// What one check shows, worst last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Works,
    /// The page may well work for a person.
    Unclear,
    Fails,
}

impl Verdict {
    pub fn of_status(status: u16) -> Self {
        match status {
            200..300 => Self::Works,
            404 | 410 => Self::Fails,
            _ => Self::Unclear,
        }
    }
}

/// The stored result of a link's checks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub link: LinkId,
    pub key: LinkKey,
    /// The link's creation time, by which lists are ordered.
    pub created_at: Timestamp,
    /// A hash of the destinations that were checked. The record says nothing about others.
    pub fingerprint: u32,
    pub state: State,
    pub checked_at: Timestamp,
    pub detail: String,
    /// The clear failures since the last success.
    pub failures: u32,
    pub failing_since: Option<Timestamp>,
    /// The link's lifetime clicks at `failing_since`.
    pub clicks_before: Option<u64>,
    /// The hashes of the destinations whose visitors get the fallback.
    pub diverted: Vec<u32>,
    pub icon: Option<IconId>,
}

impl Record {
    pub fn new(link: &Link, fingerprint: u32) -> Self {
        Self {
            link: link.id,
            key: link.key.clone(),
            created_at: link.created_at,
            fingerprint,
            state: State::Unknown,
            checked_at: link.created_at,
            detail: "Not checked yet.".into(),
            failures: 0,
            failing_since: None,
            clicks_before: None,
            diverted: Vec::new(),
            icon: None,
        }
    }

    /// Adds a check, and returns whether the link has thereby become broken.
    pub fn add(&mut self, verdict: Verdict, detail: String, at: Timestamp) -> bool {
        match verdict {
            Verdict::Works => {
                (self.failures, self.failing_since, self.clicks_before) = (0, None, None)
            }
            Verdict::Unclear => {}
            Verdict::Fails => {
                self.failures = self.failures.saturating_add(1);
                self.failing_since.get_or_insert(at);
            }
        }
        self.state = match verdict {
            Verdict::Works => State::Ok,
            Verdict::Fails if self.failures >= FAILURES_TO_BREAK => State::Broken,
            Verdict::Fails | Verdict::Unclear => State::Unsure,
        };
        (self.detail, self.checked_at) = (detail, at);
        verdict == Verdict::Fails && self.failures == FAILURES_TO_BREAK
    }
}

/// A link's health, as its workspace sees it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Health {
    pub state: State,
    pub checked_at: Option<Timestamp>,
    /// What the last check found, or why there is none.
    pub detail: Option<String>,
    pub broken_since: Option<Timestamp>,
    /// People's clicks since then.
    pub clicks_since: Option<u64>,
    pub icon: Option<IconId>,
}

/// Returns a sentence for a mail or a chat, with the date in UTC.
pub fn broken_summary(since: Timestamp, clicks: Option<u64>) -> String {
    format!("Broken since {}{}.", since.strftime("%A, %-d %B %Y"), clicks_clause(clicks))
}

/// Returns what follows "Broken since Tuesday".
pub fn clicks_clause(clicks: Option<u64>) -> String {
    match clicks {
        None | Some(0) => String::new(),
        Some(1) => ", and somebody has clicked it once".into(),
        Some(count) => format!(", and people have clicked it {} times", with_commas(count)),
    }
}

impl LinkSettings {
    /// Returns the web addresses that visitors of the active link are sent to, each once.
    pub fn watched_destinations(&self) -> Vec<&Destination> {
        let (rules, split) = (self.campaign.rules.as_slice(), self.campaign.split.as_slice());
        let variants = split.iter().filter(|it| it.weight > 0).map(|it| &it.long_url);
        let own = split.is_empty().then_some(&self.destination);
        let mut watched = Vec::new();
        for to in own.into_iter().chain(variants).chain(rules.iter().map(|it| &it.long_url)) {
            if to.is_web() && !watched.contains(&to) {
                watched.push(to);
            }
        }
        watched
    }

    /// Returns why the link gets no health checks, if it gets none.
    pub fn exemption(&self) -> Option<&'static str> {
        if self.extra.skip_health_checks {
            Some("Health checks are turned off for this link.")
        } else if self.campaign.is_gated() {
            Some(
                "A link with a password or a click limit is not fetched, because its destination may work only once.",
            )
        } else {
            self.watched_destinations().is_empty().then_some("Only web addresses are checked.")
        }
    }
}
