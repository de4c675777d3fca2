//! A link on the wire, in and out.

use hopwell_core::{
    Alias, Destination, InvalidValue, Label, LinkSettings, Origin, Patch, PublicUrl, Tags,
};
use hopwell_service::{
    Result,
    links::{LinkView, NewLink},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{extract::timestamp, json::present};

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub(super) struct LinkJson {
    #[schema(example = "aB3x9Zq")]
    short_code: String,
    /// Percent-encoded, so that any client can follow it.
    short_url: String,
    long_url: String,
    #[schema(required)]
    title: Option<String>,
    tags: Vec<String>,
    /// `null` on the default domain.
    #[schema(required)]
    domain: Option<String>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    paused: bool,
    redirect_status: u16,
    #[serde(flatten)]
    #[schema(inline)]
    controls: NoCampaignControls,
    /// Whether the code is an alias.
    is_custom: bool,
    #[schema(required)]
    owner_id: Option<String>,
    /// `active`, `paused`, `expired`, `quarantined` or `blocked`. Later versions may add others.
    status: &'static str,
    /// What is held against it, gravest first. Left out if there is nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    restrictions: Vec<RestrictionJson>,
    /// People, over the link's whole life. `null` while the counts cannot be read.
    #[schema(required)]
    clicks: Option<u64>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Restriction)]
struct RestrictionJson {
    /// `blocked`, `suspended`, `blocklist`, `feed`, `google`, `lapsed`, `review`, `unscanned`,
    /// `disguised` or `reported`. Later versions may add others.
    kind: &'static str,
    reason: String,
}

/// No link has any of these, and they cannot be set.
#[derive(Default, Serialize, ToSchema)]
struct NoCampaignControls {
    #[schema(required, value_type = Option<String>, format = DateTime)]
    starts_at: Option<Timestamp>,
    forward_query: bool,
    #[schema(required)]
    max_clicks: Option<u64>,
    rules: Vec<Value>,
    split: Vec<Value>,
    has_password: bool,
}

impl LinkJson {
    pub fn new(view: LinkView, public_url: &PublicUrl) -> Self {
        let LinkView { link, status, clicks } = view;
        Self {
            short_code: link.key.code.to_string(),
            short_url: public_url.short_url(&link.key.code),
            long_url: link.settings.destination.as_str().to_owned(),
            title: link.settings.title.map(|title| title.as_str().to_owned()),
            tags: link.settings.tags.as_slice().to_vec(),
            domain: link.key.domain.host().map(str::to_owned),
            expires_at: link.settings.expires_at,
            paused: link.settings.paused,
            redirect_status: link.settings.redirect_status.number(),
            controls: NoCampaignControls::default(),
            is_custom: link.origin != Origin::Generated,
            owner_id: link.owner.map(|owner| owner.to_string()),
            status: status.name(),
            restrictions: (link.safety.restrictions().iter())
                .map(|one| RestrictionJson { kind: one.kind(), reason: one.reason() })
                .collect(),
            clicks,
            created_at: link.created_at,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateLink {
    /// An http or https address of up to 16,384 bytes. `url` is accepted as its name too.
    #[serde(alias = "url")]
    #[schema(example = "https://example.com/spring?x=1")]
    long_url: String,
    /// 1 to 128 letters, digits, emoji or `- _ . ~`, with `/` between segments.
    custom_alias: Option<String>,
    #[schema(max_length = 1000)]
    title: Option<String>,
    #[schema(max_items = 50)]
    tags: Option<Vec<String>>,
    /// In the future, and with an offset. Without it the server's `default_ttl` applies.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    paused: Option<bool>,
    /// 301, 302 (the default), 307 or 308.
    redirect_status: Option<u16>,
    #[serde(default, rename = "domain")]
    #[schema(ignore)]
    _domain: Unset,
    #[serde(default, rename = "starts_at")]
    #[schema(ignore)]
    _starts_at: Unset,
    #[serde(default, rename = "forward_query")]
    #[schema(ignore)]
    _forward_query: Unset,
    #[serde(default, rename = "max_clicks")]
    #[schema(ignore)]
    _max_clicks: Unset,
    #[serde(default, rename = "rules")]
    #[schema(ignore)]
    _rules: Unset,
    #[serde(default, rename = "split")]
    #[schema(ignore)]
    _split: Unset,
    #[serde(default, rename = "password")]
    #[schema(ignore)]
    _password: Unset,
}

/// A field that links show and cannot be given. Typed clients send it all the same, empty.
#[derive(Default, Deserialize)]
#[serde(try_from = "Value")]
struct Unset;

impl TryFrom<Value> for Unset {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let is_empty =
            value.is_null() || value == false || value.as_array().is_some_and(Vec::is_empty);
        is_empty.then_some(Self).ok_or("this version of Hopwell cannot set it")
    }
}

impl CreateLink {
    pub fn checked(self) -> Result<NewLink> {
        let defaults = LinkSettings::leading_to(Destination::parse(&self.long_url)?);
        let alias = self.custom_alias.as_deref().map(Alias::parse).transpose()?;
        let rest = EditLink {
            long_url: None,
            title: Some(self.title),
            tags: Some(self.tags),
            expires_at: Some(self.expires_at),
            paused: Some(self.paused),
            redirect_status: Some(self.redirect_status),
        };
        Ok(NewLink { alias, settings: rest.checked()?.applied_to(defaults) })
    }
}

/// A merge patch: what is absent stays, and `null` brings back the default.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EditLink {
    #[serde(default, deserialize_with = "present", alias = "url")]
    #[schema(nullable = false, example = "https://example.com/summer")]
    long_url: Option<String>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 1000)]
    title: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_items = 50)]
    tags: Option<Option<Vec<String>>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    paused: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    redirect_status: Option<Option<u16>>,
}

impl EditLink {
    pub fn checked(self) -> Result<Patch> {
        Ok(Patch {
            destination: self.long_url.as_deref().map(Destination::parse).transpose()?,
            title: replacement(self.title, |title| Label::title(&title))?,
            tags: replacement(self.tags, |tags| Tags::parse(&tags))?,
            expires_at: replacement(self.expires_at, |t| timestamp("expires_at", &t).map(Some))?,
            paused: replacement(self.paused, Ok)?,
            redirect_status: replacement(self.redirect_status, TryInto::try_into)?,
        })
    }
}

fn replacement<T, U: Default>(
    field: Option<Option<T>>,
    parse: impl FnOnce(T) -> Result<U, InvalidValue>,
) -> Result<Option<U>, InvalidValue> {
    field.map(|value| value.map_or_else(|| Ok(U::default()), parse)).transpose()
}
