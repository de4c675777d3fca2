//! The request bodies that create and edit a link.

use hopwell_core::{
    Alias, Card, CardPatch, Destination, Domain, InvalidValue, Label, NewPassword, Patch,
    PathTemplate, Tags,
    campaign::{Rule, Rules, Split, Variant},
};
use hopwell_service::{
    Error, Result, Service,
    links::{NewLink, Reuse},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    extract::{timestamp, workspace_id},
    json::{present, replacement},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateLink {
    /// An address of up to 16,384 bytes: http, https, or another of the server's
    /// `destination_schemes`. `url` is accepted as its name too.
    #[serde(alias = "url")]
    #[schema(example = "https://example.com/spring?x=1")]
    long_url: String,
    /// 1 to 128 letters, digits, emoji or `- _ . ~ &`, with `/` between segments.
    custom_alias: Option<String>,
    #[schema(max_length = 1000)]
    title: Option<String>,
    #[schema(max_items = 50)]
    tags: Option<Vec<String>>,
    /// One of the server's domains. Without it, the default one.
    domain: Option<String>,
    /// The workspace. Without it, the key's workspace, or else the caller's personal one.
    owner_id: Option<String>,
    /// In the future, and with an offset. With `null` the link never expires. Without the field,
    /// the server's `default_ttl` applies.
    #[serde(default, deserialize_with = "present")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
    /// Until then the link answers as an unknown one does.
    #[schema(format = DateTime)]
    starts_at: Option<String>,
    paused: Option<bool>,
    /// 301, 302 (the default), 307 or 308.
    #[schema(minimum = 301, maximum = 308)]
    redirect_status: Option<u16>,
    /// Whether the visitor's query is appended to the destination's.
    forward_query: Option<bool>,
    /// How many people are let through.
    #[schema(minimum = 1)]
    max_clicks: Option<u64>,
    /// What visitors must enter. It is never shown again.
    #[schema(min_length = 1, max_length = 256)]
    password: Option<String>,
    /// The first that matches the visitor gives the destination.
    #[schema(max_items = 100)]
    rules: Option<Vec<RuleJson>>,
    /// Shares out the visitors whom no rule matches, in place of `long_url`.
    #[schema(max_items = 20)]
    split: Option<Vec<VariantJson>>,
    /// Where visitors go once the link has expired or is used up. It is checked like `long_url`.
    fallback_url: Option<String>,
    /// With `forward_query`, a visitor's parameter replaces the destination's of the same name.
    override_query: Option<bool>,
    /// What chat apps and social networks show for the link. It needs an account.
    card: Option<CardJson>,
    /// Hides the link from the dashboard's list. It redirects as before.
    archived: Option<bool>,
    /// Adds `hw_click=TOKEN` to each person's redirect, for /api/v1/conversions.
    track_conversions: Option<bool>,
    /// Appends what follows the code, as in `/docs/a/b`, to the destination's path. It needs an
    /// account.
    forward_path: Option<bool>,
    /// Where visits with such an extra path go, as in `https://example.com/browse/T-{1}`. `{path}` is
    /// the whole extra path, and `{1}` to `{9}` are its segments. It needs an account.
    path_template: Option<String>,
    /// Keeps the watchdog from fetching the destination.
    skip_health_checks: Option<bool>,
    /// Visitors get `fallback_url` while their destination is broken.
    fallback_when_broken: Option<bool>,
    /// Returns the workspace's plain, active link to this destination with a 200, if there is one.
    reuse: Option<bool>,
}

/// A merge patch: what is absent stays, and `null` brings back the default.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EditLink {
    #[serde(default, deserialize_with = "present", alias = "url")]
    #[schema(nullable = false, example = "https://example.com/summer")]
    long_url: Option<String>,
    /// Moves the link to this workspace, with its clicks and history. It takes a manager of the
    /// link's workspace who is at least an editor of this one.
    #[serde(default, deserialize_with = "present")]
    #[schema(nullable = false)]
    owner_id: Option<String>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 1000)]
    title: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_items = 50)]
    tags: Option<Option<Vec<String>>>,
    /// Tags to add to those that the link has.
    #[schema(max_items = 50)]
    add_tags: Option<Vec<String>>,
    #[schema(max_items = 50)]
    remove_tags: Option<Vec<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(format = DateTime)]
    starts_at: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    paused: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(minimum = 301, maximum = 308)]
    redirect_status: Option<Option<u16>>,
    #[serde(default, deserialize_with = "present")]
    forward_query: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    max_clicks: Option<Option<u64>>,
    #[serde(default, deserialize_with = "present")]
    password: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    rules: Option<Option<Vec<RuleJson>>>,
    #[serde(default, deserialize_with = "present")]
    split: Option<Option<Vec<VariantJson>>>,
    #[serde(default, deserialize_with = "present")]
    fallback_url: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    override_query: Option<Option<bool>>,
    /// Only the parts that are given change.
    #[serde(default, deserialize_with = "present")]
    card: Option<Option<CardJson>>,
    #[serde(default, deserialize_with = "present")]
    archived: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    track_conversions: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    forward_path: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    path_template: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    skip_health_checks: Option<Option<bool>>,
    #[serde(default, deserialize_with = "present")]
    fallback_when_broken: Option<Option<bool>>,
}

/// Link-preview bots get these as Open Graph tags.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Card)]
pub(super) struct CardJson {
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 300)]
    title: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 1000)]
    description: Option<Option<String>>,
    /// Any http or https address, such as the `url` of an uploaded image.
    #[serde(default, deserialize_with = "present")]
    image_url: Option<Option<String>>,
}

/// A visitor must have one of the values in each list that is given.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Rule)]
pub(super) struct RuleJson {
    /// Two-letter codes, such as `DE`.
    country: Option<Vec<String>>,
    /// As reports name them, such as `ios`, `android`, `windows`, `macos` or `linux`.
    os: Option<Vec<String>>,
    /// `desktop`, `mobile`, `tablet` or `other`.
    device: Option<Vec<String>>,
    /// Of the browser's first choice. `de` also matches `de-AT`.
    language: Option<Vec<String>>,
    #[serde(alias = "url")]
    long_url: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Variant)]
pub(super) struct VariantJson {
    #[serde(alias = "url")]
    long_url: String,
    /// Its share is this over the sum of all.
    weight: u32,
}

impl CreateLink {
    /// `chosen` is the domain in the query.
    pub fn checked(self, service: &Service, chosen: Option<&Domain>) -> Result<NewLink> {
        let destination = Destination::of_link(&self.long_url)?;
        let alias = self.custom_alias.as_deref().map(Alias::parse).transpose()?;
        let domain = domain_of(service, self.domain.as_deref(), chosen)?;
        let options = EditLink {
            long_url: None,
            owner_id: self.owner_id,
            title: Some(self.title),
            tags: Some(self.tags),
            add_tags: None,
            remove_tags: None,
            expires_at: self.expires_at,
            starts_at: Some(self.starts_at),
            paused: Some(self.paused),
            redirect_status: Some(self.redirect_status),
            forward_query: Some(self.forward_query),
            max_clicks: Some(self.max_clicks),
            password: Some(self.password),
            rules: Some(self.rules),
            split: Some(self.split),
            fallback_url: Some(self.fallback_url),
            override_query: Some(self.override_query),
            card: Some(self.card),
            archived: Some(self.archived),
            track_conversions: Some(self.track_conversions),
            forward_path: Some(self.forward_path),
            path_template: Some(self.path_template),
            skip_health_checks: Some(self.skip_health_checks),
            fallback_when_broken: Some(self.fallback_when_broken),
        };
        let reuse = (self.reuse == Some(true)).then_some(Reuse::Plain);
        Ok(NewLink::new(domain, alias, destination, options.checked()?).reusing(reuse))
    }
}

impl EditLink {
    pub fn checked(self) -> Result<Patch> {
        Ok(Patch {
            owner: self.owner_id.map(|id| workspace_id("owner_id", &id)).transpose()?,
            destination: self.long_url.as_deref().map(Destination::of_link).transpose()?,
            title: replacement(self.title, |title| Label::title(&title))?,
            tags: replacement(self.tags, |tags| Tags::parse(&tags))?,
            add_tags: Tags::parse(&self.add_tags.unwrap_or_default())?,
            remove_tags: Tags::parse(&self.remove_tags.unwrap_or_default())?,
            expires_at: replacement(self.expires_at, |t| timestamp("expires_at", &t).map(Some))?,
            starts_at: replacement(self.starts_at, |t| timestamp("starts_at", &t).map(Some))?,
            paused: replacement(self.paused, Ok)?,
            redirect_status: replacement(self.redirect_status, TryInto::try_into)?,
            forward_query: replacement(self.forward_query, Ok)?,
            max_clicks: replacement(self.max_clicks, |most| most.try_into().map(Some))?,
            password: replacement(self.password, |text| NewPassword::for_link(&text).map(Some))?,
            rules: replacement(self.rules, |rules| Rules::parse(each_into(rules)))?,
            split: replacement(self.split, |variants| Split::parse(each_into(variants)))?,
            fallback_url: self
                .fallback_url
                .map(|url| url.as_deref().map(fallback).transpose())
                .transpose()?,
            override_query: replacement(self.override_query, Ok)?,
            track_conversions: replacement(self.track_conversions, Ok)?,
            forward_path: replacement(self.forward_path, Ok)?,
            path_template: replacement(self.path_template, |it| PathTemplate::optional(&it))?,
            skip_health_checks: replacement(self.skip_health_checks, Ok)?,
            fallback_when_broken: replacement(self.fallback_when_broken, Ok)?,
            card: match self.card {
                None => CardPatch::default(),
                Some(None) => CardPatch::removal(),
                Some(Some(CardJson { title, description, image_url })) => {
                    let [title, description, image_url] = [title, description, image_url]
                        .map(|part| part.map(Option::unwrap_or_default));
                    CardPatch::parse(
                        title.as_deref(),
                        description.as_deref(),
                        image_url.as_deref(),
                    )?
                }
            },
            archived: replacement(self.archived, Ok)?,
        })
    }
}

impl From<Card> for CardJson {
    fn from(Card { title, description, image_url, .. }: Card) -> Self {
        let image_url = image_url.map(|url| url.as_str().to_owned());
        Self { title: Some(title), description: Some(description), image_url: Some(image_url) }
    }
}

impl From<RuleJson> for Rule<String> {
    fn from(RuleJson { country, os, device, language, long_url }: RuleJson) -> Self {
        let [country, os, device, language] =
            [country, os, device, language].map(Option::unwrap_or_default);
        Self { country, os, device, language, long_url }
    }
}

impl From<VariantJson> for Variant<String> {
    fn from(VariantJson { long_url, weight }: VariantJson) -> Self {
        Self { long_url, weight }
    }
}

/// Returns the domain that the body or the query names, or else the default one.
pub(super) fn domain_of(
    service: &Service,
    in_body: Option<&str>,
    chosen: Option<&Domain>,
) -> Result<Domain> {
    let unknown = |_| InvalidValue::new("`domain` is not one of this server's domains.");
    let named = in_body.map(|host| service.domains.named(host).map_err(unknown));
    match (named.transpose()?, chosen) {
        (Some(named), Some(chosen)) if named != *chosen => {
            Err(InvalidValue::new("The query and the body name two domains.").into())
        }
        (named, chosen) => Ok(named.or(chosen.cloned()).unwrap_or_default()),
    }
}

pub(super) fn fallback(url: &str) -> Result<Destination> {
    Destination::of_link(url).map_err(Error::Fallback)
}

fn each_into<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(T::into).collect()
}
