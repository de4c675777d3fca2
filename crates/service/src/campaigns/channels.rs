//! The places in which a campaign's links are published.

use hopwell_core::{InvalidValue, Label, Tags, Utm};

/// Each channel's name, `utm_source` and `utm_medium`. The mediums are those by which Google
/// Analytics groups traffic into its default channels, except for `print`, for which it has none.
const USUAL: [(&str, &str, &str); 12] = [
    ("Email", "newsletter", "email"),
    ("Facebook", "facebook", "social"),
    ("Instagram", "instagram", "social"),
    ("LinkedIn", "linkedin", "social"),
    ("X", "twitter", "social"),
    ("TikTok", "tiktok", "social"),
    ("YouTube", "youtube", "video"),
    ("WhatsApp", "whatsapp", "social"),
    ("SMS", "sms", "sms"),
    ("Google Ads", "google", "cpc"),
    ("Meta Ads", "facebook", "paid_social"),
    ("Print", "qr", "print"),
];

#[derive(Debug, Clone)]
pub struct Channel {
    pub name: Label,
    pub utm: Utm,
}

impl Channel {
    pub(super) fn usual() -> Vec<Self> {
        let channel = |(name, source, medium): (&str, &str, &str)| Self {
            name: Label::from_stored(name.to_owned()),
            utm: Utm([source, medium, "", "", ""].map(str::to_owned)),
        };
        USUAL.map(channel).into()
    }

    /// Finds a channel among `known`. Any other name is a referral from a source of that name.
    pub fn named(name: &str, known: &[Self]) -> Result<Self, InvalidValue> {
        let name = Label::name_of("channel", name)?;
        if let Some(channel) = known.iter().find(|channel| channel.is_named(name.as_str())) {
            return Ok(channel.clone());
        }
        Ok(Self { utm: Utm::parse([&*slug_of(name.as_str()), "referral", "", "", ""])?, name })
    }

    /// Letter case and punctuation are ignored, so `google-ads` names "Google Ads".
    pub fn is_named(&self, name: &str) -> bool {
        Tags::fold(&slug_of(name)) == Tags::fold(&slug_of(self.name.as_str()))
    }

    /// Returns the parameters of this channel's link in a campaign.
    pub(super) fn utm_for(&self, utm_campaign: &str) -> Utm {
        let Utm([source, medium, _, term, content]) = self.utm.clone();
        let source = if source.is_empty() { slug_of(self.name.as_str()) } else { source };
        Utm([source, medium, utm_campaign.to_owned(), term, content])
    }
}

/// A name that is all punctuation stands for itself.
pub(super) fn slug_of(name: &str) -> String {
    Some(Utm::slug(name)).filter(|slug| !slug.is_empty()).unwrap_or(name.to_owned())
}
