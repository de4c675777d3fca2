//! What the redirect path keeps of a link, and the answers that it gives.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Campaign, Effect, Entry, Link, LinkKey, LinkRef, RedirectStatus, Restriction, Status,
    ports::{StoreError, StoreResult},
};
use jiff::Timestamp;

/// Browsers may keep a permanent redirect this long, so that it can still be repointed.
const PERMANENT_LIFETIME: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub enum Resolution {
    Redirect(Redirect),
    Controlled(Box<Controlled>),
    /// Its clicks are all taken, so it is gone for everybody but a visitor who has just taken one.
    UsedUp(Box<Controlled>),
    /// The code ended in `+`, and this is what a visit without it would meet.
    Preview(Box<Self>),
    /// Blocked or quarantined.
    Withheld(Arc<Restriction>),
    /// The visitor's network is guessing codes, and this one is not cached.
    Scanning {
        retry_after: Duration,
    },
    /// There is no such link, or it is paused or has not started.
    Unknown,
    Gone,
    /// Storage is down and nothing is cached, so there is no telling.
    Unavailable,
}

/// A link that has campaign controls, or that visitors are warned of.
#[derive(Debug)]
pub struct Controlled {
    /// What it would answer if it were plain.
    pub redirect: Redirect,
    pub campaign: Arc<Campaign>,
    pub doubt: Option<Arc<Restriction>>,
}

#[derive(Debug, Clone)]
pub struct Redirect {
    pub location: Arc<str>,
    pub status: RedirectStatus,
    pub reuse: Reuse,
    pub expires_at: Option<Timestamp>,
    pub link: LinkRef,
    pub at: Timestamp,
}

/// Who may keep a redirect, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Never,
    ByBrowser { seconds: u32 },
    ByEdge { seconds: u32 },
}

#[derive(Clone)]
pub(super) enum Found {
    Link(Target),
    Tombstone(LinkKey),
}

/// Held in the cache by value, since following pointers was most of what a hit cost.
#[derive(Clone)]
pub(super) struct Target {
    link: LinkRef,
    location: Arc<str>,
    expires_at: Option<Timestamp>,
    paused: bool,
    status: RedirectStatus,
    /// Behind one pointer, so that a plain link pays a single test for all of them.
    controls: Option<Arc<Controls>>,
}

struct Controls {
    restriction: Option<Arc<Restriction>>,
    campaign: Arc<Campaign>,
    /// As it was read, which is enough to know a link that is used up.
    clicks_taken: u64,
}

impl TryFrom<Entry> for Found {
    type Error = StoreError;

    fn try_from(entry: Entry) -> StoreResult<Self> {
        match entry {
            Entry::Live(link) => Ok(Self::Link(Target {
                link: LinkRef::from(&link),
                location: link.settings.destination.as_str().into(),
                expires_at: link.settings.expires_at,
                paused: link.settings.paused,
                status: link.settings.redirect_status,
                controls: Controls::of(link).map(Arc::new),
            })),
            Entry::Tombstone(key, _) => Ok(Self::Tombstone(key)),
            Entry::Damaged(link) => Err(link.error()),
        }
    }
}

impl Found {
    /// The stored spelling, which for an alias need not be the one that was asked for.
    pub fn key(&self) -> &LinkKey {
        match self {
            Self::Link(target) => &target.link.key,
            Self::Tombstone(key) => key,
        }
    }

    pub fn into_link(self) -> Option<LinkRef> {
        match self {
            Self::Link(target) => Some(target.link),
            Self::Tombstone(_) => None,
        }
    }

    /// What it holds apart from itself.
    pub fn bytes(&self) -> usize {
        let Self::Link(Target { location, controls, .. }) = self else { return 0 };
        location.len() + controls.as_ref().map_or(0, |controls| 400 + controls.campaign.bytes())
    }

    pub fn resolution(self, now: Timestamp) -> Resolution {
        let Self::Link(mut target) = self else { return Resolution::Gone };
        let status = Status::of(target.paused, target.expires_at, now);
        match target.controls.take() {
            None => target.resolution(status, now),
            Some(controls) => controls.resolution(target, status, now),
        }
    }
}

impl Controls {
    fn of(Link { settings, safety, clicks_taken, .. }: Link) -> Option<Self> {
        let restriction = safety.in_force().cloned().map(Arc::new);
        let is_needed = restriction.is_some() || !settings.campaign.is_plain();
        is_needed.then(|| Self { restriction, campaign: Arc::new(settings.campaign), clicks_taken })
    }

    fn resolution(&self, target: Target, status: Status, now: Timestamp) -> Resolution {
        let under_campaign = status.under(&self.campaign, self.clicks_taken, now);
        let is_only_used_up = (status, under_campaign) == (Status::Active, Status::UsedUp);
        let status = if is_only_used_up { status } else { under_campaign };
        match (target.resolution(status, now), self.restriction.clone()) {
            (_, Some(cause)) if cause.effect() != Effect::Warning => Resolution::Withheld(cause),
            (Resolution::Redirect(redirect), doubt) => {
                let link =
                    Box::new(Controlled { redirect, campaign: self.campaign.clone(), doubt });
                if is_only_used_up {
                    Resolution::UsedUp(link)
                } else {
                    Resolution::Controlled(link)
                }
            }
            (refusal, _) => refusal,
        }
    }
}

impl Target {
    fn resolution(self, status: Status, now: Timestamp) -> Resolution {
        match status {
            Status::Expired | Status::UsedUp => Resolution::Gone,
            Status::Active => Resolution::Redirect(Redirect {
                location: self.location,
                status: self.status,
                reuse: if self.status.is_permanent() {
                    let left = self.expires_at.unwrap_or(Timestamp::MAX).duration_since(now);
                    let seconds = left.unsigned_abs().min(PERMANENT_LIFETIME).as_secs() as u32;
                    Reuse::ByBrowser { seconds }
                } else {
                    Reuse::Never
                },
                expires_at: self.expires_at,
                link: self.link,
                at: now,
            }),
            _ => Resolution::Unknown,
        }
    }
}
