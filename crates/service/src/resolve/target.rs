//! The cached form of a link, and the results of resolving it.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Campaign, Code, Destination, Effect, Entry, ExtraFields, ExtraPath, Fate, Link, LinkKey,
    LinkRef, LinkSettings, RedirectStatus, Restriction, Status,
    ports::{StoreError, StoreResult},
};
use jiff::Timestamp;

/// Browsers may keep a permanent redirect this long, so that it can still be repointed.
const PERMANENT_LIFETIME: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub enum Resolution {
    Redirect(Redirect),
    Controlled(Box<Controlled>),
    /// The click limit is reached. Only a visitor who repeats a form that has just used a click
    /// gets through.
    UsedUp(Box<Controlled>),
    /// The code ended in `+`. This holds the result for the code without it.
    Preview(Box<Self>),
    /// Blocked or quarantined.
    Withheld(Arc<Restriction>),
    /// The visitor's network is guessing codes, and this one is not cached.
    Scanning {
        retry_after: Duration,
    },
    /// The link does not exist, is paused, or has not started.
    Unknown,
    /// The link has expired.
    Ended(Box<Ended>),
    Deleted,
    /// Storage is down and the link is not cached.
    Unavailable,
}

impl Resolution {
    /// Keeps browsers from reusing even a permanent redirect.
    pub fn forbid_reuse(&mut self) {
        match self {
            Self::Redirect(redirect) => redirect.reuse = Reuse::Never,
            Self::Controlled(link) => link.redirect.reuse = Reuse::Never,
            _ => {}
        }
    }
}

/// A link that has expired or is used up.
#[derive(Debug, Default)]
pub struct Ended {
    /// `None` once the link has been erased.
    pub link: Option<LinkRef>,
    pub fallback: Option<Destination>,
    pub warning: Option<Arc<Restriction>>,
}

/// A visit that needs more than a fixed redirect, for example because the link has rules, a social
/// card or a warning page.
#[derive(Debug)]
pub struct Controlled {
    /// The redirect that the link would give without its controls.
    pub redirect: Redirect,
    pub campaign: Arc<Campaign>,
    pub extra: Arc<ExtraFields>,
    pub warning: Option<Arc<Restriction>>,
    /// What the visitor typed after a go-link's code.
    pub extra_path: Option<ExtraPath>,
}

impl Controlled {
    /// Returns what the link is once its click limit is reached.
    pub fn used_up(&self) -> Ended {
        let (link, fallback) = (Some(self.redirect.link.clone()), self.extra.fallback_url.clone());
        Ended { link, fallback, warning: self.warning.clone() }
    }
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

/// Who may cache a redirect, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Never,
    ByBrowser { seconds: u32 },
    ByEdge { seconds: u32 },
}

#[derive(Clone)]
pub(super) enum Found {
    Link(Target),
    Tombstone(LinkKey, Fate),
    /// A further alias, with the code of its link.
    Alias(LinkKey, Code),
}

/// Stored in the cache by value, because pointer chasing was most of the cost of a hit.
#[derive(Clone)]
pub(super) struct Target {
    link: LinkRef,
    location: Arc<str>,
    expires_at: Option<Timestamp>,
    paused: bool,
    status: RedirectStatus,
    /// All controls sit behind one pointer, so that a plain link needs only one check.
    controls: Option<Arc<Controls>>,
}

struct Controls {
    restriction: Option<Arc<Restriction>>,
    campaign: Arc<Campaign>,
    extra: Arc<ExtraFields>,
    /// The count when the link was read. It may be too low, but suffices to recognise a used-up
    /// link.
    clicks_taken: u64,
}

impl TryFrom<Entry> for Found {
    type Error = StoreError;

    fn try_from(entry: Entry) -> StoreResult<Self> {
        match entry {
            Entry::Live(link) if link.is_binned() => Ok(Self::Tombstone(link.key, Fate::Deleted)),
            Entry::Live(link) => Ok(Self::Link(Target {
                link: LinkRef::from(&link),
                location: link.settings.destination.as_str().into(),
                expires_at: link.settings.expires_at,
                paused: link.settings.paused,
                status: link.settings.redirect_status,
                controls: Controls::of(link).map(Arc::new),
            })),
            Entry::Tombstone(key, fate) => Ok(Self::Tombstone(key, fate)),
            Entry::Alias(key, of) => Ok(Self::Alias(key, of)),
            Entry::Damaged(link) => Err(link.error()),
        }
    }
}

impl Found {
    /// Returns the stored spelling, which for an alias may differ from the requested one.
    pub fn key(&self) -> &LinkKey {
        match self {
            Self::Link(target) => &target.link.key,
            Self::Tombstone(key, _) | Self::Alias(key, _) => key,
        }
    }

    /// Returns the link and its destination.
    pub fn into_link(self) -> Option<(LinkRef, Arc<str>)> {
        match self {
            Self::Link(target) => Some((target.link, target.location)),
            Self::Tombstone(..) | Self::Alias(..) => None,
        }
    }

    /// Returns `None` for a link that has none of the extra fields that matter to a visit.
    pub fn extra(&self) -> Option<&ExtraFields> {
        let Self::Link(target) = self else { return None };
        Some(&target.controls.as_ref()?.extra)
    }

    /// Returns the size of the heap data.
    pub fn bytes(&self) -> usize {
        let Self::Link(Target { location, controls, .. }) = self else { return 0 };
        location.len()
            + controls
                .as_ref()
                .map_or(0, |controls| 600 + controls.campaign.bytes() + controls.extra.bytes())
    }

    /// A further alias must be followed first.
    pub fn resolution(self, path: Option<ExtraPath>, now: Timestamp) -> Resolution {
        let mut target = match self {
            Self::Link(target) => target,
            Self::Tombstone(_, Fate::Deleted) | Self::Alias(..) => return Resolution::Deleted,
            Self::Tombstone(_, Fate::Expired) => return Resolution::Ended(Box::default()),
        };
        let status = Status::of(target.paused, target.expires_at, now);
        match target.controls.take() {
            None => target.resolution(status, now),
            Some(controls) => controls.resolution(target, status, path, now),
        }
    }
}

impl Controls {
    fn of(Link { settings, safety, clicks_taken, .. }: Link) -> Option<Self> {
        let restriction = safety.in_force().cloned().map(Arc::new);
        let LinkSettings { campaign, extra, .. } = settings;
        let has_extras = changes_visits(&extra)
            || extra.fallback_url.is_some()
            || extra.takes_paths()
            || !extra.aliases.is_empty();
        let is_needed = restriction.is_some() || !campaign.is_plain() || has_extras;
        is_needed.then(|| Self {
            restriction,
            campaign: campaign.into(),
            extra: extra.into(),
            clicks_taken,
        })
    }

    fn resolution(
        &self,
        target: Target,
        status: Status,
        extra_path: Option<ExtraPath>,
        now: Timestamp,
    ) -> Resolution {
        let under_campaign = status.under(&self.campaign, self.clicks_taken, now);
        let is_only_used_up = (status, under_campaign) == (Status::Active, Status::UsedUp);
        let status = if is_only_used_up { status } else { under_campaign };
        let is_paused = target.paused;
        match (target.resolution(status, now), self.restriction.clone()) {
            (_, Some(cause)) if cause.effect() != Effect::Warning => Resolution::Withheld(cause),
            // A link that has only a fallback is a plain one until it ends.
            (plain @ Resolution::Redirect(_), None)
                if !changes_visits(&self.extra)
                    && self.campaign.is_plain()
                    && extra_path.is_none() =>
            {
                plain
            }
            (Resolution::Ended(mut ended), warning) if !is_paused => {
                (ended.fallback, ended.warning) = (self.extra.fallback_url.clone(), warning);
                Resolution::Ended(ended)
            }
            (Resolution::Redirect(redirect), warning) => {
                let (campaign, extra) = (self.campaign.clone(), self.extra.clone());
                let link = Box::new(Controlled { redirect, campaign, extra, warning, extra_path });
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

fn changes_visits(extra: &ExtraFields) -> bool {
    extra.card.is_some()
        || extra.track_conversions
        || extra.fallback_for_broken().is_some()
        || extra.path_template.is_some()
}

impl Target {
    fn resolution(self, status: Status, now: Timestamp) -> Resolution {
        match status {
            Status::Expired | Status::UsedUp => {
                Resolution::Ended(Box::new(Ended { link: Some(self.link), ..Ended::default() }))
            }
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
