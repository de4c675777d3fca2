//! Creating, reading, editing, deleting and restoring one link.

use axum::{
    Json,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use hopwell_service::{Notice, links::LinkView};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{self, Authenticated, ChosenDomain, Creator, LinkPath, Query},
    json,
    link_json::LinkJson,
    link_request::{CreateLink, EditLink},
};
use crate::{app::Context, problem::Problem};

/// Create a link
///
/// Needs no key if the server has `anonymous` on.
#[utoipa::path(post, path = "/api/v1/links", operation_id = "createLink", tag = "Links",
    params(("Idempotency-Key" = Option<String>, Header, nullable = false,
        description = "For 24 hours, a repeat with this key returns the first link"), ChosenDomain),
    request_body = CreateLink,
    responses(
        (status = 201, description = "The link, stored durably", body = LinkJson),
        (status = 200, description = "With `reuse`, the link that was there", body = LinkJson),
        (status = 400, description = "`invalid_url`, `unsafe_url`, `invalid_alias` or `invalid_request`"),
        (status = 409, description = "`alias_taken`"),
        (status = 422, description = "`idempotency_mismatch`"),
        (status = 429, description = "`rate_limited`, with `Retry-After`"),
    ),
)]
pub(super) async fn create(
    context: Context,
    Creator(author): Creator,
    ChosenDomain(domain): ChosenDomain,
    headers: HeaderMap,
    body: BufferedBody,
) -> ApiResult<Response> {
    let new =
        json::parse::<CreateLink>(body.bytes())?.checked(&context.service, domain.as_ref())?;
    let fingerprint = || json::fingerprint("create", domain.as_ref(), [body.bytes()]);
    let idempotency = extract::idempotency(&headers, fingerprint)?;
    let view = context.service.links.create(&author, new, idempotency).await?;
    Ok(made_or_found(view, &context))
}

pub(super) fn made_or_found(view: LinkView, context: &Context) -> Response {
    let status = if view.was_found { StatusCode::OK } else { StatusCode::CREATED };
    let notices = context.service.notices_on_new(&view.link.settings);
    (status, with_etag(view, notices, context)).into_response()
}

/// Shorten a link
///
/// The same as `POST /api/v1/links`.
#[utoipa::path(post, path = "/api/v1/shorten", operation_id = "shorten", tag = "Links",
    request_body = CreateLink,
    responses(
        (status = 201, description = "The link, stored durably", body = LinkJson),
        (status = 200, description = "With `reuse`, the link that was there", body = LinkJson),
    ),
)]
pub(super) async fn shorten(
    context: Context,
    creator: Creator,
    domain: ChosenDomain,
    headers: HeaderMap,
    body: BufferedBody,
) -> ApiResult<Response> {
    create(context, creator, domain, headers, body).await
}

/// Read a link
#[utoipa::path(get, path = "/api/v1/links/{code}", operation_id = "getLink", tag = "Links",
    params(LinkPath),
    responses(
        (status = 200, description = "The link", body = LinkJson,
            headers(("ETag" = String, description = "Its version, for `If-Match`"))),
        (status = 403, description = "It is in a workspace that the caller is not a member of"),
        (status = 404, description = "There is no such link"),
        (status = 410, description = "It was deleted, or expired long ago"),
    ),
)]
pub(super) async fn get(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
) -> ApiResult<Response> {
    Ok(with_etag(context.service.links.get(&caller, &key).await?, Vec::new(), &context))
}

/// Edit a link
///
/// Visitors get the new version as soon as this returns. The code never changes.
#[utoipa::path(patch, path = "/api/v1/links/{code}", operation_id = "editLink", tag = "Links",
    params(LinkPath, ("If-Match" = Option<String>, Header, nullable = false,
        description = "The `ETag` of the version that the change is meant for")),
    request_body(content(
        (EditLink = "application/json"), (EditLink = "application/merge-patch+json"),
    )),
    responses(
        (status = 200, description = "The link as it now is", body = LinkJson),
        (status = 403, description = "`link_blocked`: the destination cannot be changed"),
        (status = 412, description = "`version_mismatch`"),
    ),
)]
pub(super) async fn edit(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    headers: HeaderMap,
    body: BufferedBody,
) -> ApiResult<Response> {
    let patch = json::parse::<EditLink>(body.bytes())?.checked()?;
    let precondition = extract::precondition(&headers);
    let view = context.service.links.edit(&caller, &key, &patch, &precondition).await?;
    let notices = context.service.notices_after(&patch, &view.link.settings);
    Ok(with_etag(view, notices, &context))
}

/// Delete a link
///
/// Erases all but a tombstone, so that the code is never issued again. With `bin=true` the link can
/// be restored for 30 days. Honours `If-Match`.
#[utoipa::path(delete, path = "/api/v1/links/{code}", operation_id = "deleteLink", tag = "Links",
    params(LinkPath, DeleteQuery),
    responses((status = 204, description = "It is deleted")),
)]
pub(super) async fn delete(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(query): Query<DeleteQuery>,
    uri: Uri,
    headers: HeaderMap,
) -> ApiResult<StatusCode> {
    let (links, precondition) = (&context.service.links, extract::precondition(&headers));
    match query.is_to_bin(&uri)? {
        true => links.move_to_bin(&caller, &key, &precondition).await?,
        false => links.delete(&caller, &key, &precondition).await?,
    }
    Ok(StatusCode::NO_CONTENT)
}

/// A misspelt `bin` must not erase the link, so unknown parameters are refused.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DeleteQuery {
    /// Moves the link to the bin. It answers 410 there, as a deleted link does.
    bin: Option<bool>,
}

impl DeleteQuery {
    /// Elsewhere a parameter without a value counts as absent, which here would erase the link.
    pub fn is_to_bin(&self, uri: &Uri) -> ApiResult<bool> {
        match uri.query().unwrap_or_default().split('&').any(|it| matches!(it, "bin" | "bin=")) {
            true => Err(Problem::invalid("`bin` is true or false.")),
            false => Ok(self.bin == Some(true)),
        }
    }
}

/// Restore a link from the bin
///
/// It comes back with its settings, clicks and history.
#[utoipa::path(post, path = "/api/v1/links/{code}/restore", operation_id = "restoreLink", tag = "Links",
    params(LinkPath),
    responses(
        (status = 200, description = "The link", body = LinkJson),
        (status = 410, description = "It was erased, or has been in the bin for over 30 days"),
    ),
)]
pub(super) async fn restore(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
) -> ApiResult<Response> {
    Ok(with_etag(context.service.links.restore(&caller, &key).await?, Vec::new(), &context))
}

/// Check a link's destinations now
///
/// The server needs `fetch_destinations`. It waits up to 25 seconds for the result, which is in
/// `health`. A link is `broken` after three clear failures with no success between them.
#[utoipa::path(post, path = "/api/v1/links/{code}/check", operation_id = "checkLink", tag = "Links",
    params(LinkPath),
    responses(
        (status = 200, description = "The link", body = LinkJson),
        (status = 409, description = "`fetching_off`"),
        (status = 429, description = "`rate_limited`, with `Retry-After`"),
    ),
)]
pub(super) async fn check(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
) -> ApiResult<Response> {
    Ok(with_etag(context.service.watchdog.check_now(&caller, &key).await?, Vec::new(), &context))
}

/// Delete a shortened link
///
/// The same as `DELETE /api/v1/links/{code}`.
#[utoipa::path(delete, path = "/api/v1/shorten/{code}", operation_id = "unshorten", tag = "Links",
    params(LinkPath, DeleteQuery),
    responses((status = 204, description = "It is deleted")),
)]
pub(super) async fn unshorten(
    context: Context,
    caller: Authenticated,
    link: LinkPath,
    query: Query<DeleteQuery>,
    uri: Uri,
    headers: HeaderMap,
) -> ApiResult<StatusCode> {
    delete(context, caller, link, query, uri, headers).await
}

pub(super) fn with_etag(view: LinkView, notices: Vec<Notice>, context: &Context) -> Response {
    let etag = format!("\"{}\"", view.link.version);
    let link = LinkJson::new(view, context.service.public_url()).with_notices(notices);
    ([(header::ETAG, etag)], Json(link)).into_response()
}
