//! Shared reports.

use axum::{Json, http::StatusCode};
use hopwell_core::{Code, LinkKey, NewPassword, PublicUrl, Share, ShareId, Shared};
use hopwell_service::{
    Error,
    shares::{NewShare, ToShare},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, ChosenDomain, IdPath, InWorkspace, Query, timestamp, workspace_id},
    json,
};
use crate::{app::Context, problem::Problem};

/// Share a report
///
/// Anybody who has the address can read the report on this link or tag, without an account.
#[utoipa::path(post, path = "/api/v1/shares", operation_id = "shareReport", tag = "Clicks",
    params(ChosenDomain),
    request_body = ShareRequest,
    responses((status = 201, description = "The shared report", body = ShareJson)),
)]
pub(super) async fn create(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<ShareJson>)> {
    let (service, request) = (&context.service, json::parse::<ShareRequest>(body.bytes())?);
    let domain = request.domain.map(|host| service.domains.named(&host)).transpose()?.or(domain);
    let subject = match (request.short_code, request.tag) {
        (Some(code), None) => ToShare::Link(LinkKey {
            domain: domain.unwrap_or_default(),
            code: Code::requested(&code).ok_or(Error::NotFound("link"))?,
        }),
        (None, Some(tag)) if domain.is_none() => ToShare::Tag(tag),
        (None, Some(_)) => {
            return Err(Problem::invalid("A tag is shared on all domains. Leave out `domain`."));
        }
        _ => return Err(Problem::invalid("Give either `short_code` or `tag`.")),
    };
    let new = NewShare {
        subject,
        owner: request.owner_id.map(|id| workspace_id("owner_id", &id)).transpose()?,
        password: request.password.as_deref().map(NewPassword::for_link).transpose()?,
        expires_at: request.expires_at.map(|time| timestamp("expires_at", &time)).transpose()?,
    };
    let share = service.shares.create(&caller, new).await?;
    Ok((StatusCode::CREATED, Json(ShareJson::new(share, service.public_url()))))
}

/// List shared reports
///
/// It takes an editor of the workspace.
#[utoipa::path(get, path = "/api/v1/shares", operation_id = "listShares", tag = "Clicks",
    params(InWorkspace),
    responses((status = 200, description = "The shared reports, newest first", body = ShareList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Json<ShareList>> {
    let service = &context.service;
    let shares = service.shares.list(&caller, query.of(&caller)?).await?.into_iter();
    Ok(Json(ShareList {
        shares: shares.map(|share| ShareJson::new(share, service.public_url())).collect(),
    }))
}

/// Revoke a shared report
#[utoipa::path(delete, path = "/api/v1/shares/{id}", operation_id = "revokeShare", tag = "Clicks",
    params(("id" = String, Path)),
    responses((status = 204, description = "The address no longer works")),
)]
pub(super) async fn revoke(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<ShareId>,
) -> ApiResult<StatusCode> {
    context.service.shares.revoke(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) fn url(share: &Share, public_url: &PublicUrl) -> String {
    format!("{public_url}/-/shared/{}", share.token.reveal())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ShareRequest {
    /// Give this or `tag`.
    #[schema(example = "CODE")]
    short_code: Option<String>,
    /// The link's domain, unless it is the default one.
    domain: Option<String>,
    /// The report covers the links that have the tag when it is read.
    tag: Option<String>,
    /// The tag's workspace. By default the key's, or else the caller's personal one.
    owner_id: Option<String>,
    /// What readers must enter. It is never shown again.
    #[schema(min_length = 1, max_length = 256)]
    password: Option<String>,
    #[schema(format = DateTime)]
    expires_at: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ShareList {
    shares: Vec<ShareJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SharedReport)]
pub(super) struct ShareJson {
    id: String,
    url: String,
    /// `null` for a tag, as is `short_url`.
    #[schema(required)]
    short_code: Option<String>,
    #[schema(required)]
    short_url: Option<String>,
    #[schema(required)]
    tag: Option<String>,
    owner_id: String,
    has_password: bool,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    created_by: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

impl ShareJson {
    fn new(share: Share, public_url: &PublicUrl) -> Self {
        let (key, tag) = match &share.subject {
            Shared::Link(_, key) => (Some(key), None),
            Shared::Tag(tag) => (None, Some(tag.clone())),
        };
        Self {
            id: share.id.to_string(),
            url: url(&share, public_url),
            short_code: key.map(|key| key.code.to_string()),
            short_url: key.map(|key| public_url.short_url(key)),
            tag,
            owner_id: share.owner.to_string(),
            has_password: share.password.is_some(),
            expires_at: share.expires_at,
            created_by: share.created_by.to_string(),
            created_at: share.created_at,
        }
    }
}
