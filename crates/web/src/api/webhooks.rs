//! Webhooks.

pub(super) mod deliveries;

use axum::{Json, http::StatusCode};
use hopwell_core::{
    Destination, InvalidValue, WebhookId,
    webhook::{Event, Pause, WebhookPatch},
};
use hopwell_service::webhooks::{NewWebhook, WebhookView, reveal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, IdPath, InWorkspace, Query, workspace_id},
    json,
};
use crate::app::Context;

/// Add a webhook
///
/// Deliveries follow the Standard Webhooks specification. All routes for webhooks take a manager.
#[utoipa::path(post, path = "/api/v1/webhooks", operation_id = "createWebhook", tag = "Webhooks",
    params(InWorkspace),
    request_body = CreateWebhook,
    responses(
        (status = 201, description = "The webhook, with its secret", body = WebhookJson),
        (status = 400, description = "`invalid_request`, also for a private address"),
    ),
)]
pub(super) async fn create(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<WebhookJson>)> {
    let CreateWebhook { url, events, format, owner_id } = json::parse(body.bytes())?;
    let new = NewWebhook {
        owner: owner_id.map_or(query.of(&caller), |id| workspace_id("owner_id", &id))?,
        url: address(&url)?,
        events: Event::parse_all(&events)?,
        format: format.map(|format| format.parse()).transpose()?,
    };
    let webhook = context.service.webhooks.create(&caller, new).await?;
    let secret = Some(reveal(&webhook.secret));
    let answer = WebhookJson { secret, ..WebhookView { webhook, waiting: 0 }.into() };
    Ok((StatusCode::CREATED, Json(answer)))
}

/// List webhooks
#[utoipa::path(get, path = "/api/v1/webhooks", operation_id = "listWebhooks", tag = "Webhooks",
    params(InWorkspace),
    responses((status = 200, description = "A workspace's webhooks, oldest first", body = WebhookList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Json<WebhookList>> {
    let views = context.service.webhooks.list(&caller, query.of(&caller)?).await?;
    Ok(Json(WebhookList { webhooks: views.into_iter().map(WebhookJson::from).collect() }))
}

/// Read a webhook
#[utoipa::path(get, path = "/api/v1/webhooks/{id}", operation_id = "getWebhook", tag = "Webhooks",
    params(("id" = String, Path)),
    responses((status = 200, description = "The webhook", body = WebhookJson)),
)]
pub(super) async fn get(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
) -> ApiResult<Json<WebhookJson>> {
    Ok(Json(context.service.webhooks.get(&caller, id).await?.into()))
}

/// Change, pause or resume a webhook
#[utoipa::path(patch, path = "/api/v1/webhooks/{id}", operation_id = "editWebhook", tag = "Webhooks",
    params(("id" = String, Path)),
    request_body = EditWebhook,
    responses((status = 200, description = "The webhook as it now is", body = WebhookJson)),
)]
pub(super) async fn edit(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
    body: BufferedBody,
) -> ApiResult<Json<WebhookJson>> {
    let EditWebhook { url, events, format, paused } = json::parse(body.bytes())?;
    let patch = WebhookPatch {
        url: url.as_deref().map(address).transpose()?,
        events: events.as_deref().map(Event::parse_all).transpose()?,
        format: format.map(|format| format.parse()).transpose()?,
        paused,
    };
    Ok(Json(context.service.webhooks.edit(&caller, id, &patch).await?.into()))
}

/// Remove a webhook
#[utoipa::path(delete, path = "/api/v1/webhooks/{id}", operation_id = "removeWebhook", tag = "Webhooks",
    params(("id" = String, Path)),
    responses((status = 204, description = "It is removed, with the events that were waiting")),
)]
pub(super) async fn remove(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
) -> ApiResult<StatusCode> {
    context.service.webhooks.remove(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replace a webhook's secret
///
/// For 24 hours, each delivery also has a signature by the old secret.
#[utoipa::path(post, path = "/api/v1/webhooks/{id}/secret", operation_id = "replaceWebhookSecret", tag = "Webhooks",
    params(("id" = String, Path)),
    responses((status = 200, description = "The new secret", body = WebhookSecret)),
)]
pub(super) async fn replace_secret(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
) -> ApiResult<Json<WebhookSecret>> {
    let secret = context.service.webhooks.replace_secret(&caller, id).await?;
    Ok(Json(WebhookSecret { secret: reveal(&secret) }))
}

pub(crate) fn address(typed: &str) -> Result<Destination, InvalidValue> {
    Destination::parse(typed).map_err(|cause| InvalidValue(cause.about("The address")))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CreateWebhook {
    /// A public http or https address.
    #[schema(example = "https://example.com/hooks/hopwell")]
    url: String,
    /// Any of `link.created`, `link.updated`, `link.deleted`, `link.clicked`, `conversion.created`
    /// and `abuse.reported`.
    #[schema(min_items = 1, example = json!(["link.created"]))]
    events: Vec<String>,
    /// `json`, or `text` for a chat. By default `text` for an address of Slack or Discord.
    format: Option<String>,
    /// The workspace. Without it, the key's workspace, or else the caller's personal one.
    owner_id: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct EditWebhook {
    url: Option<String>,
    #[schema(min_items = 1)]
    events: Option<Vec<String>>,
    format: Option<String>,
    /// A paused webhook gets no new events.
    #[schema(example = true)]
    paused: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WebhookList {
    webhooks: Vec<WebhookJson>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WebhookSecret {
    secret: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Webhook)]
pub(super) struct WebhookJson {
    id: String,
    /// Only in the answer that adds the webhook.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    secret: Option<String>,
    /// A read-only key gets it without its path and query, which may hold a secret.
    url: String,
    events: Vec<&'static str>,
    format: &'static str,
    owner_id: String,
    paused: bool,
    /// `by_user`, `failing`, `gone` or `no_access`.
    #[schema(required)]
    paused_reason: Option<&'static str>,
    /// The first failure since the last success.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    failing_since: Option<Timestamp>,
    /// How many events wait for delivery. A batch of clicks is one event.
    waiting: u64,
    /// How many events and single clicks were given up.
    dropped: u64,
    /// The user who last set the address or resumed the webhook. It pauses if they lose access.
    authorized_by: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

impl From<WebhookView> for WebhookJson {
    fn from(WebhookView { webhook, waiting }: WebhookView) -> Self {
        Self {
            id: webhook.id.to_string(),
            secret: None,
            url: webhook.url.as_str().to_owned(),
            events: webhook.events.iter().map(|event| event.name()).collect(),
            format: webhook.format.name(),
            owner_id: webhook.owner.to_string(),
            paused: webhook.pause.is_some(),
            paused_reason: webhook.pause.map(Pause::name),
            failing_since: webhook.failing_since,
            waiting,
            dropped: webhook.dropped,
            authorized_by: webhook.authorized_by.to_string(),
            created_at: webhook.created_at,
        }
    }
}
