//! The caller's subscriptions to weekly summaries.

use axum::{Json, http::StatusCode};
use hopwell_core::{InvalidValue, calendar};
use hopwell_service::summaries::Subscription;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, InWorkspace, Query},
    json,
};
use crate::app::Context;

/// List your weekly summaries
#[utoipa::path(get, path = "/api/v1/summaries", operation_id = "listSummaries", tag = "Clicks",
    responses((status = 200, description = "The workspaces whose summary you get", body = SummaryList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
) -> ApiResult<Json<SummaryList>> {
    let all = context.service.summaries.list(&caller).await?;
    Ok(Json(SummaryList { summaries: all.into_iter().map(SummaryJson::from).collect() }))
}

/// Get a workspace's weekly summary by mail
///
/// It comes on Mondays at 08:00, to your own address.
#[utoipa::path(put, path = "/api/v1/summaries", operation_id = "subscribeToSummary", tag = "Clicks",
    params(InWorkspace),
    request_body = SummaryRequest,
    responses((status = 200, description = "The subscription", body = SummaryJson)),
)]
pub(super) async fn subscribe(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
    body: BufferedBody,
) -> ApiResult<Json<SummaryJson>> {
    let request: SummaryRequest = json::parse(body.bytes())?;
    let zone = calendar::time_zone(request.tz.as_deref().unwrap_or("UTC"));
    let zone = zone.map_err(|cause| InvalidValue(format!("Cannot read `tz`: {cause}.")))?;
    Ok(Json(context.service.summaries.subscribe(&caller, query.of(&caller)?, &zone).await?.into()))
}

/// Stop a workspace's weekly summary
#[utoipa::path(delete, path = "/api/v1/summaries", operation_id = "unsubscribeFromSummary", tag = "Clicks",
    params(InWorkspace),
    responses((status = 204, description = "You no longer get it")),
)]
pub(super) async fn unsubscribe(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<StatusCode> {
    context.service.summaries.unsubscribe(&caller, query.of(&caller)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SummaryRequest {
    /// The time zone of the week and of the hour. By default `UTC`.
    #[schema(example = "Europe/Berlin")]
    tz: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SummaryList {
    summaries: Vec<SummaryJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Summary)]
pub(super) struct SummaryJson {
    owner_id: String,
    tz: String,
}

impl From<Subscription> for SummaryJson {
    fn from(Subscription { workspace, zone }: Subscription) -> Self {
        Self { owner_id: workspace.to_string(), tz: zone }
    }
}
