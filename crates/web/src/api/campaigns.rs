//! Campaigns: one link with UTM parameters for each channel.

use axum::{Json, http::StatusCode};
use hopwell_core::{Destination, Label, Patch, PublicUrl};
use hopwell_service::{
    campaigns::{Campaign, Channel, NewCampaign},
    links::LinkView,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, ChosenDomain, InWorkspace, Query, timestamp, workspace_id},
    json,
    link_json::LinkJson,
    link_request::{domain_of, fallback},
    utm_templates::NamedUtm,
};
use crate::app::Context;

/// Create a campaign
///
/// Makes one link for each channel, with UTM parameters in its destination and the campaign's name as
/// its tag. A channel that has its link already keeps it, so a repeat is safe, and can add channels.
/// These get the campaign's `alias_prefix`, `domain`, `expires_at` and `fallback_url`, unless you send others.
/// List, report on, rename and remove a campaign's links by that tag.
#[utoipa::path(post, path = "/api/v1/campaigns", operation_id = "createCampaign", tag = "Campaigns",
    params(ChosenDomain),
    request_body = CreateCampaign,
    responses(
        (status = 201, description = "The campaign, with the link of each channel", body = CampaignJson),
        (status = 409, description = "`alias_taken`"),
    ),
)]
pub(super) async fn create(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<CampaignJson>)> {
    let (service, typed) = (&context.service, json::parse::<CreateCampaign>(body.bytes())?);
    let owner = typed
        .owner_id
        .map_or(Ok(caller.default_workspace()), |id| workspace_id("owner_id", &id))?;
    let known = service.campaigns.channels(&caller, owner).await?;
    let new = NewCampaign {
        name: Label::name_of("campaign", &typed.name)?,
        destination: Destination::of_link(&typed.long_url)?,
        channels: typed
            .channels
            .iter()
            .map(|name| Channel::named(name, &known))
            .collect::<Result<_, _>>()?,
        domain: (typed.domain.is_some() || domain.is_some())
            .then(|| domain_of(service, typed.domain.as_deref(), domain.as_ref()))
            .transpose()?,
        alias_prefix: typed.alias_prefix,
        options: Patch {
            expires_at: json::replacement(typed.expires_at, |time| {
                timestamp("expires_at", &time).map(Some)
            })?,
            fallback_url: typed.fallback_url.as_deref().map(fallback).transpose()?.map(Some),
            ..Patch::default()
        },
    };
    let (campaign, links) = service.campaigns.create(&caller, owner, &new).await?;
    Ok((StatusCode::CREATED, Json(CampaignJson::new(campaign, links, service.public_url()))))
}

/// List campaigns
#[utoipa::path(get, path = "/api/v1/campaigns", operation_id = "listCampaigns", tag = "Campaigns",
    params(InWorkspace),
    responses((status = 200, description = "A workspace's campaigns and channels", body = CampaignList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Json<CampaignList>> {
    let (service, owner) = (&context.service, query.of(&caller)?);
    let campaigns = service.campaigns.list(&caller, owner).await?.into_iter();
    let channels = service.campaigns.channels(&caller, owner).await?.into_iter();
    Ok(Json(CampaignList {
        campaigns: campaigns
            .map(|one| CampaignJson::new(one, Vec::new(), service.public_url()))
            .collect(),
        channels: channels.map(|channel| NamedUtm::new(channel.name, channel.utm)).collect(),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CreateCampaign {
    /// The links' tag. In lower case and with hyphens, it is also their `utm_campaign`.
    #[schema(max_length = 100, example = "Spring sale")]
    name: String,
    #[serde(alias = "url")]
    #[schema(example = "https://example.com/spring")]
    long_url: String,
    /// Names of built-in channels or of UTM templates. Any other name becomes the `utm_source` of a
    /// referral.
    #[schema(min_items = 1, max_items = 50, example = json!(["Email", "LinkedIn"]))]
    channels: Vec<String>,
    /// With `spring`, the aliases are `spring-email` and so on. Without it, codes are generated.
    alias_prefix: Option<String>,
    domain: Option<String>,
    owner_id: Option<String>,
    /// As on a link: `null` for never, and without the field the server's `default_ttl`.
    #[serde(default, deserialize_with = "json::present")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
    fallback_url: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct CampaignList {
    /// Newest first.
    campaigns: Vec<CampaignJson>,
    /// What a new campaign can choose from: the built-in channels, and the workspace's UTM templates.
    channels: Vec<NamedUtm>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Campaign)]
pub(super) struct CampaignJson {
    name: String,
    long_url: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    /// In the order of the channels. Left out in a list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<LinkJson>,
}

impl CampaignJson {
    fn new(
        Campaign { name, long_url, created_at, .. }: Campaign,
        links: Vec<LinkView>,
        public_url: &PublicUrl,
    ) -> Self {
        let links = links.into_iter().map(|view| LinkJson::new(view, public_url)).collect();
        Self { name, long_url: long_url.as_str().to_owned(), created_at, links }
    }
}
