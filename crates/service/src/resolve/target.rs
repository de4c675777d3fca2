//! What the redirect path keeps of a link, and the answers that it gives.

use std::{sync::Arc, time::Duration};

use hopwell_core::{Effect, Entry, LinkKey, LinkRef, RedirectStatus, Restriction, Status};
use jiff::Timestamp;

/// Browsers may keep a permanent redirect this long, so that it can still be repointed.
const PERMANENT_LIFETIME: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub enum Resolution {
    Redirect(Redirect),
    /// The visitor is to be warned first.
    Suspect(Redirect, Arc<Restriction>),
    /// Blocked or quarantined.
    Withheld(Arc<Restriction>),
    /// The visitor's network is guessing codes, and this one is not cached.
    Scanning {
        retry_after: Duration,
    },
    /// There is no such link, or it is paused.
    Unknown,
    Gone,
    /// Storage is down and nothing is cached, so there is no telling.
    Unavailable,
}

#[derive(Debug)]
pub struct Redirect {
    pub location: Arc<str>,
    pub status: RedirectStatus,
    /// How long a browser may reuse it, if at all.
    pub reusable_for: Option<Duration>,
    pub link: LinkRef,
    pub at: Timestamp,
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
    restriction: Option<Arc<Restriction>>,
}

impl From<Entry> for Found {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::Tombstone(key, _) => Self::Tombstone(key),
            Entry::Live(link) => Self::Link(Target {
                link: LinkRef { id: link.id, key: link.key, owner: link.owner },
                location: link.settings.destination.as_str().into(),
                expires_at: link.settings.expires_at,
                paused: link.settings.paused,
                status: link.settings.redirect_status,
                restriction: link.safety.in_force().cloned().map(Arc::new),
            }),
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

    pub fn location_len(&self) -> usize {
        match self {
            Self::Link(target) => target.location.len(),
            Self::Tombstone(_) => 0,
        }
    }

    pub fn resolution(self, now: Timestamp) -> Resolution {
        let Self::Link(mut target) = self else { return Resolution::Gone };
        let Some(restriction) = target.restriction.take() else { return target.resolution(now) };
        match target.resolution(now) {
            _ if restriction.effect() != Effect::Warning => Resolution::Withheld(restriction),
            Resolution::Redirect(redirect) => Resolution::Suspect(redirect, restriction),
            other => other,
        }
    }
}

impl Target {
    fn resolution(self, now: Timestamp) -> Resolution {
        match Status::of(self.paused, self.expires_at, now) {
            Status::Expired => Resolution::Gone,
            Status::Active => Resolution::Redirect(Redirect {
                location: self.location,
                status: self.status,
                reusable_for: self.status.is_permanent().then(|| {
                    let expiry = self.expires_at.unwrap_or(Timestamp::MAX);
                    expiry.duration_since(now).unsigned_abs().min(PERMANENT_LIFETIME)
                }),
                link: self.link,
                at: now,
            }),
            _ => Resolution::Unknown,
        }
    }
}
