//! A link as JSON.

use hopwell_core::{
    Code, Label, Origin, PublicUrl,
    campaign::{ClickLimit, Rules, Split},
    health::Health,
    time,
};
use hopwell_service::{Notice, links::LinkView};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::link_request::{CardJson, RuleJson, VariantJson};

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
    #[schema(required, value_type = Option<String>, format = DateTime)]
    starts_at: Option<Timestamp>,
    forward_query: bool,
    #[schema(required)]
    max_clicks: Option<u64>,
    /// Of `max_clicks`.
    #[schema(required)]
    clicks_left: Option<u64>,
    #[schema(value_type = Vec<RuleJson>)]
    rules: Rules,
    #[schema(value_type = Vec<VariantJson>)]
    split: Split,
    has_password: bool,
    #[schema(required)]
    fallback_url: Option<String>,
    override_query: bool,
    #[schema(required)]
    card: Option<CardJson>,
    archived: bool,
    track_conversions: bool,
    forward_path: bool,
    #[schema(required)]
    path_template: Option<String>,
    /// Its further aliases.
    #[schema(value_type = Vec<String>)]
    aliases: Vec<Code>,
    skip_health_checks: bool,
    fallback_when_broken: bool,
    health: HealthJson,
    /// The icon of its destination, as this server has stored it. Left out if there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    icon_url: Option<String>,
    /// When it was moved to the bin. Left out if it is not there.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    binned_at: Option<Timestamp>,
    /// The id that `PUT /api/v1/external-links/{id}` made it for.
    #[schema(required)]
    external_id: Option<String>,
    /// Whether the code is an alias.
    is_custom: bool,
    /// The workspace. `null` for a link made without an account.
    #[schema(required)]
    owner_id: Option<String>,
    /// The user who made it.
    #[schema(required)]
    created_by: Option<String>,
    /// `active`, `scheduled`, `paused`, `needs_password`, `expired`, `used_up`, `quarantined`,
    /// `blocked` or `in_bin`. Later versions may add others.
    status: &'static str,
    /// Whether its domain is retired, so that it answers 410 whatever its status. Left out if not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    domain_retired: bool,
    /// In the answer to a create or an edit, what was accepted but has no effect. Left out if there
    /// is nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<NoticeJson>,
    /// What is held against it, gravest first. Left out if there is nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    restrictions: Vec<RestrictionJson>,
    /// People, over the link's whole life, with any imported total. `null` while the counts
    /// cannot be read.
    #[schema(required)]
    clicks: Option<u64>,
    /// How often people have opened it after it had ended. These visits are not clicks. Left out
    /// unless it is expired or used up.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    late_visits: Option<u64>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    /// When it was last changed, or else when it was made or imported. A click is no change.
    #[schema(value_type = String, format = DateTime)]
    updated_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Health)]
struct HealthJson {
    /// `unknown`, `ok`, `unsure` or `broken`.
    state: &'static str,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    checked_at: Option<Timestamp>,
    /// What the last check found, or why the link is not checked.
    #[schema(required)]
    detail: Option<String>,
    /// The first of the failures. Left out unless the link is broken.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    broken_since: Option<Timestamp>,
    /// People's clicks since then.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    clicks_since: Option<u64>,
}

impl From<Health> for HealthJson {
    fn from(Health { state, checked_at, detail, broken_since, clicks_since, .. }: Health) -> Self {
        let [checked_at, broken_since] =
            [checked_at, broken_since].map(|at| at.map(time::whole_seconds));
        Self { state: state.name(), checked_at, detail, broken_since, clicks_since }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Restriction)]
struct RestrictionJson {
    /// `blocked`, `suspended`, `blocklist`, `feed`, `google`, `forwards`, `malware`, `lapsed`,
    /// `imported`, `review`, `unscanned`, `disguised` or `reported`. Later versions may add others.
    kind: String,
    reason: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Notice)]
struct NoticeJson {
    #[schema(example = "rules")]
    field: &'static str,
    message: String,
}

/// Returns a link as the API gives it.
pub fn link_json(view: LinkView, public_url: &PublicUrl) -> serde_json::Value {
    serde_json::json!(LinkJson::new(view, public_url))
}

impl LinkJson {
    pub fn with_notices(self, notices: Vec<Notice>) -> Self {
        let notices =
            notices.into_iter().map(|it| NoticeJson { field: it.field, message: it.text });
        Self { notices: notices.collect(), ..self }
    }

    pub fn new(view: LinkView, public_url: &PublicUrl) -> Self {
        let LinkView { link, status, is_domain_retired, clicks, late_visits, health, .. } = view;
        let updated_at = link.updated_at();
        let created_by = link.authors().created_by.map(|user| user.to_string());
        let (clicks_left, campaign) = (link.clicks_left(), link.settings.campaign);
        let extra = link.settings.extra;
        Self {
            short_code: link.key.code.to_string(),
            short_url: public_url.short_url(&link.key),
            long_url: link.settings.destination.as_str().to_owned(),
            title: link.settings.title.map(|title| title.as_str().to_owned()),
            tags: link.settings.tags.as_slice().to_vec(),
            domain: link.key.domain.host().map(str::to_owned),
            expires_at: link.settings.expires_at,
            paused: link.settings.paused,
            redirect_status: link.settings.redirect_status.number(),
            starts_at: campaign.starts_at,
            forward_query: campaign.forward_query,
            max_clicks: campaign.max_clicks.map(ClickLimit::get),
            clicks_left,
            rules: campaign.rules,
            split: campaign.split,
            has_password: campaign.password.is_some(),
            fallback_url: extra.fallback_url.map(|url| url.as_str().to_owned()),
            override_query: extra.override_query,
            card: extra.card.map(|card| CardJson::from(*card)),
            archived: extra.archived,
            track_conversions: extra.track_conversions,
            forward_path: extra.forward_path,
            path_template: extra.path_template.map(|template| template.as_str().to_owned()),
            aliases: extra.aliases,
            skip_health_checks: extra.skip_health_checks,
            fallback_when_broken: extra.fallback_when_broken,
            icon_url: health.icon.map(|id| format!("{public_url}/-/icons/{id}")),
            health: health.into(),
            binned_at: extra.binned_at,
            external_id: extra.external_id.map(Label::into_string),
            late_visits,
            is_custom: link.origin == Origin::Alias,
            owner_id: link.owner.map(|owner| owner.to_string()),
            created_by,
            status: status.name(),
            domain_retired: is_domain_retired,
            notices: Vec::new(),
            restrictions: (link.safety.restrictions().iter())
                .map(|one| RestrictionJson { kind: one.kind().into(), reason: one.reason() })
                .collect(),
            clicks,
            created_at: link.created_at,
            updated_at,
        }
    }
}
