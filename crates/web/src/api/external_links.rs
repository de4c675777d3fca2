//! Links that a program names by its own ids.

use axum::{http::HeaderMap, response::Response};
use hopwell_core::Label;
use serde_json::{Map, Value};

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{
        Authenticated, ChosenDomain, InWorkspace, NamePath, Query, precondition, workspace_id,
    },
    json,
    link_json::LinkJson,
    link_request::{CreateLink, EditLink},
    links::{made_or_found, with_etag},
};
use crate::{app::Context, problem::Problem};

/// Create or update a link by your own id
///
/// However many requests race, an id stands for one link in a workspace. An update changes only the
/// fields that the body has.
#[utoipa::path(put, path = "/api/v1/external-links/{id}", operation_id = "putExternalLink", tag = "Links",
    params(("id" = String, Path, description = "Any text of up to 200 characters, such as `product-1042`."),
        InWorkspace, ChosenDomain, ("If-Match" = Option<String>, Header, nullable = false,
            description = "The `ETag` of the version that an update is meant for")),
    request_body = CreateLink,
    responses(
        (status = 201, description = "The new link", body = LinkJson),
        (status = 200, description = "The link that had the id, as it now is", body = LinkJson),
        (status = 409, description = "`alias_taken`, or `external_id_taken` if the link has another alias or domain"),
        (status = 410, description = "The link is in the bin"),
        (status = 412, description = "`version_mismatch`"),
    ),
)]
pub(super) async fn put(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(id): NamePath,
    ChosenDomain(domain): ChosenDomain,
    Query(query): Query<InWorkspace>,
    headers: HeaderMap,
    body: BufferedBody,
) -> ApiResult<Response> {
    let (service, id) = (&context.service, Label::external_id(&id)?);
    let new = json::parse::<CreateLink>(body.bytes())?.checked(service, domain.as_ref())?;
    let mut fields: Map<String, Value> = json::parse_typed(body.bytes())?;
    let [named, reuse, ..] = ["owner_id", "reuse", "custom_alias", "domain"]
        .map(|name| fields.remove(name).unwrap_or_default());
    if reuse == true {
        return Err(Problem::invalid("An external id has a link of its own. Leave `reuse` out."));
    }
    let owner = query.of(&caller)?;
    let named = named.as_str().map(|id| workspace_id("owner_id", id)).transpose()?;
    if query.owner.is_some() && named.is_some_and(|named| named != owner) {
        return Err(Problem::invalid("The query and the body name two workspaces."));
    }
    let patch = json::from_fields::<EditLink>(fields)?.checked()?;
    let new = new.in_workspace(named.unwrap_or(owner));
    let precondition = precondition(&headers);
    let view = service.links.put_external(&caller, &id, new, &patch, &precondition).await?;
    Ok(made_or_found(view, &context))
}

/// Read a link by your own id
#[utoipa::path(get, path = "/api/v1/external-links/{id}", operation_id = "getExternalLink", tag = "Links",
    params(("id" = String, Path), InWorkspace),
    responses(
        (status = 200, description = "The link", body = LinkJson),
        (status = 404, description = "No link of the workspace has this id"),
    ),
)]
pub(super) async fn get(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(id): NamePath,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Response> {
    let (owner, id) = (query.of(&caller)?, Label::external_id(&id)?);
    let view = context.service.links.get_external(&caller, owner, &id).await?;
    Ok(with_etag(view, Vec::new(), &context))
}
