//! Restrictions: the blocks, quarantines and warnings that the server or an administrator puts on a
//! link.

pub(crate) mod appearance;
pub(crate) mod canonical;
pub(crate) mod moderation;
pub(crate) mod pattern;
pub(crate) mod rate;
pub mod reach;

use std::mem::discriminant;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Value, json};

use crate::{
    Destination, EntryId, ShownHost, UnknownFields, UserId,
    ports::{Advisor, Threat},
};

const BLOCKED: &str = "Blocked by an administrator.";
const BLOCKED_WITH_NOTE: &str = "Blocked by an administrator: ";
const IMPORTED: &str = "It was in quarantine before it was imported. ";
const MAX_IMPORTED_REASON_CHARS: usize = 1_000;

/// A link's restrictions. Each check adds and lifts its own, and the most severe one applies.
///
/// Stores keep this as JSON, so its shape is a stored format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Safety {
    /// Most severe first, and at most one of each kind.
    #[serde(deserialize_with = "lossless")]
    restrictions: Vec<Restriction>,
    pardons: Vec<Pardon>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Restriction {
    Blocked {
        note: Option<String>,
    },
    Suspended {
        user: UserId,
        since: Timestamp,
    },
    Blocklist {
        entry: EntryId,
        pattern: String,
    },
    Feed {
        name: String,
    },
    Google {
        threat: Threat,
        advisor: Advisor,
    },
    /// The destination sends visitors on to an address that is listed.
    Forwards {
        to: Destination,
        listed_by: List,
    },
    /// ClamAV found something in what the destination serves.
    Malware {
        signature: String,
    },
    /// An advisory could not be confirmed, so the link waits for a new verdict or an administrator.
    Lapsed,
    /// The link was in quarantine on the server that exported it, whose blocklists this server may
    /// lack.
    Imported {
        reason: String,
    },
    Review,
    /// The remote check is still to be made.
    Unscanned {
        held: bool,
    },
    Disguised {
        how: Disguise,
    },
    Reported,
    /// A restriction from a newer version. It blocks the link, and is written back unchanged.
    #[serde(untagged)]
    Unknown {
        kind: String,
        #[serde(flatten)]
        fields: UnknownFields,
    },
}

/// Reads restrictions. One that has a known kind but further fields also becomes `Unknown`, since
/// its own variant would drop them.
fn lossless<'de, D: Deserializer<'de>>(stored: D) -> Result<Vec<Restriction>, D::Error> {
    let read = |mut fields: UnknownFields| {
        let whole = json!(fields);
        let restriction = Restriction::deserialize(&whole).map_err(D::Error::custom)?;
        if json!(restriction) == whole {
            return Ok(restriction);
        }
        fields.remove("kind");
        Ok(Restriction::Unknown { kind: restriction.kind().to_owned(), fields })
    };
    Vec::deserialize(stored)?.into_iter().map(read).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disguise {
    LookAlike,
    UserInfo,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Blocklist,
    Feed(String),
    /// Google's terms allow its name only beside a fresh verdict, so it is not named.
    Service,
}

/// What a restriction does to a visit, most severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Block,
    Quarantine,
    Warning,
    None,
}

/// A finding that an administrator has overruled. A pardon is narrow, so that a link released from
/// one finding can still be caught by another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pardon {
    /// Covers all threat feeds and services, because they copy each other's mistakes.
    Threats,
    Entry(EntryId),
    Suspension(Timestamp),
    /// Holds the host that the destination forwards to.
    Forwarding(String),
    Signature(String),
    Disguise,
    Reports,
    /// A pardon from a newer version. It has no effect here, and is written back unchanged.
    #[serde(untagged)]
    Unknown(Value),
}

impl Safety {
    pub fn restrictions(&self) -> &[Restriction] {
        &self.restrictions
    }

    /// Returns the restriction that decides a visit, if any does.
    pub fn in_force(&self) -> Option<&Restriction> {
        // The stored order is not enough, because a newer version ranks its own kinds.
        let gravest = self.restrictions.iter().min_by_key(|one| one.effect());
        gravest.filter(|gravest| gravest.effect() != Effect::None)
    }

    pub fn effect(&self) -> Effect {
        self.in_force().map_or(Effect::None, Restriction::effect)
    }

    pub fn has(&self, kind: &str) -> bool {
        self.restrictions.iter().any(|restriction| restriction.kind() == kind)
    }

    /// Adds a restriction, unless it was pardoned or the link already has one of its kind.
    pub fn impose(&mut self, new: Restriction) {
        let is_pardoned = new.pardon().is_some_and(|pardon| self.pardons.contains(&pardon));
        let is_there = self.restrictions.iter().any(|old| discriminant(old) == discriminant(&new));
        if !is_pardoned && !is_there {
            self.restrictions.push(new);
            self.restrictions.sort_by(|a, b| a.rank().cmp(&b.rank()));
        }
    }

    /// Removes the restrictions that no longer apply. They can be imposed again.
    pub fn lift(&mut self, has_lapsed: impl Fn(&Restriction) -> bool) {
        self.restrictions.retain(|restriction| !has_lapsed(restriction));
    }

    /// Lifts a restriction, and keeps it from coming back while the destination stays.
    pub fn pardon(&mut self, overruled: &Restriction) {
        self.lift(|restriction| restriction == overruled);
        self.pardons.extend(overruled.pardon().filter(|pardon| !self.pardons.contains(pardon)));
    }

    /// Pardons every restriction. A pending scan stays queued, but no longer holds the link back.
    pub fn release(&mut self) {
        for restriction in self.restrictions.clone() {
            self.pardon(&restriction);
            if let Restriction::Unscanned { .. } = restriction {
                self.impose(Restriction::Unscanned { held: false });
            }
        }
    }

    /// Whether the owner has to leave the destination as it is.
    pub fn pins_destination(&self) -> bool {
        let pins = |one: &Restriction| one.effect() <= Effect::Quarantine && !one.is_routine();
        self.restrictions.iter().any(pins)
    }

    /// Drops the findings and pardons about the old destination. Decisions and reports by people
    /// stay, and so do unknown restrictions.
    pub fn for_new_destination(mut self) -> Self {
        use Restriction::*;
        self.lift(|old| {
            !matches!(old, Blocked { .. } | Suspended { .. } | Review | Reported | Unknown { .. })
        });
        self.pardons.retain(|pardon| matches!(pardon, Pardon::Suspension(_)));
        self
    }

    /// Returns the words that a store indexes, so that the few restricted links are found without a
    /// scan.
    pub fn marks(&self) -> impl Iterator<Item = &str> {
        let quarantined = (self.effect() == Effect::Quarantine).then_some("quarantined");
        let blocked = (self.effect() == Effect::Block).then_some("blocked");
        let kinds = self.restrictions.iter().map(Restriction::kind);
        kinds.filter(|kind| *kind != "blocked").chain(quarantined).chain(blocked)
    }
}

impl Restriction {
    pub const FEED: &str = "feed";
    pub const FORWARDS: &str = "forwards";
    pub const GOOGLE: &str = "google";
    pub const LAPSED: &str = "lapsed";
    pub const REVIEW: &str = "review";
    pub const UNSCANNED: &str = "unscanned";

    /// Converts a restriction in an export, given its kind and reason. Returns `None` for the kinds
    /// that every new link is checked for anyway.
    pub fn from_export(kind: &str, reason: &str) -> Option<Self> {
        let text = |prefix| {
            let chars = reason.strip_prefix(str::trim_end(prefix)).unwrap_or(reason).trim().chars();
            chars.filter(|c| !c.is_control()).take(MAX_IMPORTED_REASON_CHARS).collect::<String>()
        };
        Some(match kind {
            "disguised" | Self::UNSCANNED => return None,
            "reported" => Self::Reported,
            "blocked" if reason.is_empty() || reason == BLOCKED => Self::Blocked { note: None },
            "blocked" | "suspended" => Self::Blocked { note: Some(text(BLOCKED_WITH_NOTE)) },
            _ => Self::Imported { reason: text(IMPORTED) },
        })
    }

    /// Converts a finding about `to` into one about a destination that forwards there.
    pub fn forwarding_to(self, to: &Destination) -> Self {
        let listed_by = match self {
            Self::Blocklist { .. } => List::Blocklist,
            Self::Feed { name } => List::Feed(name),
            _ => List::Service,
        };
        Self::Forwards { to: to.clone(), listed_by }
    }

    /// Returns the threat feed that lists the destination, or an address that it forwards to.
    pub fn feed(&self) -> Option<&str> {
        match self {
            Self::Feed { name } | Self::Forwards { listed_by: List::Feed(name), .. } => Some(name),
            _ => None,
        }
    }

    /// Returns the restriction's name in the API.
    pub fn kind(&self) -> &str {
        match self {
            Self::Blocked { .. } => "blocked",
            Self::Suspended { .. } => "suspended",
            Self::Blocklist { .. } => "blocklist",
            Self::Feed { .. } => Self::FEED,
            Self::Google { .. } => Self::GOOGLE,
            Self::Forwards { .. } => Self::FORWARDS,
            Self::Malware { .. } => "malware",
            Self::Lapsed => Self::LAPSED,
            Self::Imported { .. } => "imported",
            Self::Review => Self::REVIEW,
            Self::Unscanned { .. } => Self::UNSCANNED,
            Self::Disguised { .. } => "disguised",
            Self::Reported => "reported",
            Self::Unknown { kind, .. } => kind,
        }
    }

    fn rank(&self) -> (Effect, bool, &str) {
        (self.effect(), self.is_routine(), self.kind())
    }

    pub fn effect(&self) -> Effect {
        match self {
            Self::Blocked { .. } | Self::Suspended { .. } | Self::Unknown { .. } => Effect::Block,
            Self::Disguised { .. } | Self::Reported => Effect::Warning,
            Self::Unscanned { held: false } => Effect::None,
            _ => Effect::Quarantine,
        }
    }

    /// Whether the link is only waiting for a check, and nothing has been found against its
    /// destination.
    pub fn is_routine(&self) -> bool {
        matches!(self, Self::Review | Self::Unscanned { .. })
    }

    /// Returns the explanation that the link's owner and administrators see.
    pub fn reason(&self) -> String {
        match self {
            Self::Blocked { note: None } => BLOCKED.into(),
            Self::Blocked { note: Some(note) } => format!("{BLOCKED_WITH_NOTE}{note}"),
            Self::Suspended { .. } => "The account that made the link was suspended.".into(),
            Self::Blocklist { pattern, .. } => {
                format!("The destination is on this server's blocklist, as {pattern}.")
            }
            Self::Feed { name } => format!("The destination is listed by the threat feed {name}."),
            Self::Google { threat, .. } => format!(
                "The destination is suspected of {}. Advisory provided by Google.",
                threat.harm()
            ),
            Self::Forwards { to, listed_by } => {
                let finding = match listed_by {
                    List::Blocklist => "is on this server's blocklist".into(),
                    List::Feed(name) => format!("is listed by the threat feed {name}"),
                    List::Service => "a scan has flagged".to_owned(),
                };
                format!("The destination forwards to {:.200}, which {finding}.", to.as_str())
            }
            Self::Malware { signature } => format!("ClamAV found {signature} at the destination."),
            Self::Lapsed => {
                "A scan flagged the destination, and no later scan has confirmed or cleared it."
                    .into()
            }
            Self::Imported { reason } => format!("{IMPORTED}{reason}").trim_end().into(),
            Self::Review => "The account's new destinations are held for review.".into(),
            Self::Unscanned { .. } => "The destination is waiting for its remote scan.".into(),
            Self::Disguised { how: Disguise::LookAlike } => {
                "The destination's host has letters that look like those of another script.".into()
            }
            Self::Disguised { how: Disguise::UserInfo } => {
                "The destination names another site in front of its real host.".into()
            }
            Self::Reported => "Visitors have reported the link.".into(),
            Self::Unknown { .. } => "A newer version of Hopwell restricted the link.".into(),
        }
    }

    fn pardon(&self) -> Option<Pardon> {
        Some(match self {
            Self::Blocked { .. }
            | Self::Imported { .. }
            | Self::Review
            | Self::Unscanned { .. }
            | Self::Unknown { .. } => return None,
            Self::Suspended { since, .. } => Pardon::Suspension(*since),
            Self::Blocklist { entry, .. } => Pardon::Entry(*entry),
            Self::Feed { .. } | Self::Google { .. } | Self::Lapsed => Pardon::Threats,
            Self::Forwards { to, .. } => Pardon::Forwarding(ShownHost::of(to.as_str()).ascii),
            Self::Malware { signature } => Pardon::Signature(signature.clone()),
            Self::Disguised { .. } => Pardon::Disguise,
            Self::Reported => Pardon::Reports,
        })
    }
}

#[cfg(test)]
mod tests;
