//! A link's further aliases.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use hopwell_core::Alias;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{AliasPath, Authenticated, LinkPath},
    json,
    link_json::LinkJson,
    links::with_etag,
};
use crate::app::Context;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAlias {
    /// As `custom_alias` in a new link.
    #[schema(example = "spring-sale")]
    alias: String,
}

/// Add a further alias
///
/// It is another code for the same link on the same domain, with one report and one click limit. A
/// link can have 100.
#[utoipa::path(post, path = "/api/v1/links/{code}/aliases", operation_id = "addAlias", tag = "Links",
    params(LinkPath),
    request_body = NewAlias,
    responses(
        (status = 201, description = "The link as it now is", body = LinkJson),
        (status = 409, description = "`alias_taken`"),
    ),
)]
pub(super) async fn add(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    body: BufferedBody,
) -> ApiResult<Response> {
    let alias = Alias::parse(&json::parse::<NewAlias>(body.bytes())?.alias)?;
    let view = context.service.links.add_alias(&caller, &key, &alias).await?;
    Ok((StatusCode::CREATED, with_etag(view, Vec::new(), &context)).into_response())
}

/// Remove a further alias
///
/// It then answers 410. Only this link can ever have it again.
#[utoipa::path(delete, path = "/api/v1/links/{code}/aliases/{alias}", operation_id = "removeAlias", tag = "Links",
    params(LinkPath, ("alias" = String, Path)),
    responses((status = 204, description = "It is removed")),
)]
pub(super) async fn remove(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    AliasPath(alias): AliasPath,
) -> ApiResult<StatusCode> {
    context.service.links.remove_alias(&caller, &key, &alias).await?;
    Ok(StatusCode::NO_CONTENT)
}
