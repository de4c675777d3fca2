//! Webhooks, their events, and the record of a delivery. The names here are a stored format.

use std::{fmt, str::FromStr, time::Duration};

use jiff::Timestamp;

use crate::{Destination, InvalidValue, JobId, OwnerId, UserId, WebhookId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Webhook {
    pub id: WebhookId,
    pub owner: OwnerId,
    pub url: Destination,
    pub events: Vec<Event>,
    pub format: Format,
    pub secret: Secret,
    /// The secret before this one, and the time until which it signs too.
    pub former_secret: Option<(Secret, Timestamp)>,
    pub pause: Option<Pause>,
    /// The first failure since the last success.
    pub failing_since: Option<Timestamp>,
    /// How many events and clicks were given up.
    pub dropped: u64,
    /// Whoever last chose the address or resumed the webhook. Events are sent by their right.
    pub authorized_by: UserId,
    pub created_at: Timestamp,
}

/// `None` leaves a setting unchanged.
#[derive(Debug, Clone, Default)]
pub struct WebhookPatch {
    pub url: Option<Destination>,
    pub events: Option<Vec<Event>>,
    pub format: Option<Format>,
    pub paused: Option<bool>,
}

/// What a node must know of a webhook in order to queue events for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subscription {
    pub id: WebhookId,
    pub owner: OwnerId,
    pub events: Vec<Event>,
    pub pause: Option<Pause>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secret(pub [u8; 32]);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}

/// The latest attempt to deliver one event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    pub id: JobId,
    /// The event's type.
    pub event: String,
    /// The event as JSON.
    pub body: String,
    pub attempts: u32,
    pub at: Timestamp,
    pub duration: Duration,
    /// `None` if no answer came.
    pub status: Option<u16>,
    /// The start of the answer, or why there was none.
    pub answer: String,
    pub next_attempt_at: Option<Timestamp>,
}

impl Delivery {
    pub fn has_succeeded(&self) -> bool {
        matches!(self.status, Some(200..300))
    }
}

macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $what:literal { $($variant:ident = $name:literal, $label:literal;)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $type { $($variant),* }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// Returns the words that people are shown.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),* }
            }
        }

        impl FromStr for $type {
            type Err = InvalidValue;

            fn from_str(text: &str) -> Result<Self, InvalidValue> {
                let named = Self::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(text.trim()));
                named.copied().ok_or_else(|| {
                    let names = [$($name),*].join(", ");
                    InvalidValue(format!("“{text:.60}” is not {}. Choose from {names}.", $what))
                })
            }
        }
    };
}

named! {
    Event, "an event" {
        LinkCreated = "link.created", "A link is created";
        LinkUpdated = "link.updated", "A link is changed";
        LinkDeleted = "link.deleted", "A link is deleted";
        LinkClicked = "link.clicked", "Links are clicked";
        ConversionCreated = "conversion.created", "A conversion is reported";
        LinkBroken = "link.broken", "A destination is broken";
        AbuseReported = "abuse.reported", "A link is reported for abuse";
    }
}

named! {
    Format, "a format" {
        Json = "json", "JSON, for a program";
        Text = "text", "Plain text, for Slack or Discord";
    }
}

named! {
    /// Why a webhook is paused.
    Pause, "a reason" {
        ByUser = "by_user", "A manager paused it.";
        Failing = "failing", "Its receiver has been failing for days.";
        Gone = "gone", "Its receiver answered 410 Gone.";
        NoAccess = "no_access", "The person who set it up can no longer manage the workspace.";
    }
}

impl Event {
    pub fn parse_all(names: &[impl AsRef<str>]) -> Result<Vec<Self>, InvalidValue> {
        let mut events: Vec<Self> =
            names.iter().map(|name| name.as_ref().parse()).collect::<Result<_, _>>()?;
        events.sort();
        events.dedup();
        match events.is_empty() {
            true => Err(InvalidValue::new("Choose at least one event, such as link.created.")),
            false => Ok(events),
        }
    }
}

impl Format {
    /// Slack and Discord would refuse every event in the other format.
    pub fn usual_for(url: &Destination) -> Self {
        const CHATS: [&str; 3] = [
            "https://hooks.slack.com/",
            "https://discord.com/api/webhooks/",
            "https://discordapp.com/api/webhooks/",
        ];
        let is_chat = CHATS.iter().any(|start| url.as_str().starts_with(start));
        if is_chat { Self::Text } else { Self::Json }
    }
}

impl Webhook {
    /// Returns the part of the address that is no secret.
    pub fn host(&self) -> &str {
        self.url.as_str().split('/').nth(2).unwrap_or_default()
    }

    /// Tells the webhooks of one host apart, without the whole of a long and secret path.
    pub fn label(&self) -> String {
        let path = self.url.as_str().splitn(4, '/').nth(3).unwrap_or_default();
        match path.chars().count() {
            0 => self.host().into(),
            1..=24 => format!("{}/{path}", self.host()),
            long => format!("{}/…{}", self.host(), String::from_iter(path.chars().skip(long - 6))),
        }
    }
}
