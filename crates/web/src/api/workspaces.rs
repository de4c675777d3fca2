//! Workspaces, and moving links between them.

use axum::{Json, http::StatusCode};
use hopwell_core::{Label, OwnerId};
use hopwell_service::workspaces::WorkspaceView;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, IdPath, Query, workspace_id},
    json,
    list::ListQuery,
};
use crate::{app::Context, problem::Problem};

/// Create a workspace
///
/// The caller becomes its manager.
#[utoipa::path(post, path = "/api/v1/workspaces", operation_id = "createWorkspace", tag = "Workspaces",
    request_body = WorkspaceName,
    responses((status = 201, description = "The workspace", body = WorkspaceJson)),
)]
pub(super) async fn create(
    context: Context,
    Authenticated(caller): Authenticated,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<WorkspaceJson>)> {
    let view = context.service.workspaces.create(&caller, name(&body)?).await?;
    Ok((StatusCode::CREATED, Json(view.into())))
}

/// List workspaces
///
/// The caller's personal workspace, and then their shared ones by name. An administrator also gets all
/// other shared ones.
#[utoipa::path(get, path = "/api/v1/workspaces", operation_id = "listWorkspaces", tag = "Workspaces",
    responses((status = 200, description = "The workspaces", body = WorkspaceList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
) -> ApiResult<Json<WorkspaceList>> {
    let views = context.service.workspaces.list(&caller).await?;
    Ok(Json(WorkspaceList { workspaces: views.into_iter().map(WorkspaceJson::from).collect() }))
}

/// Read a workspace
#[utoipa::path(get, path = "/api/v1/workspaces/{id}", operation_id = "getWorkspace", tag = "Workspaces",
    params(("id" = String, Path)),
    responses((status = 200, description = "The workspace", body = WorkspaceJson)),
)]
pub(super) async fn get(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<OwnerId>,
) -> ApiResult<Json<WorkspaceJson>> {
    Ok(Json(context.service.workspaces.get(&caller, id).await?.into()))
}

/// Rename a workspace
///
/// For its managers.
#[utoipa::path(patch, path = "/api/v1/workspaces/{id}", operation_id = "renameWorkspace",
    tag = "Workspaces",
    params(("id" = String, Path)),
    request_body = WorkspaceName,
    responses((status = 200, description = "The workspace as it now is", body = WorkspaceJson)),
)]
pub(super) async fn rename(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<OwnerId>,
    body: BufferedBody,
) -> ApiResult<Json<WorkspaceJson>> {
    Ok(Json(context.service.workspaces.rename(&caller, id, name(&body)?).await?.into()))
}

/// Delete a workspace
///
/// For its managers. Its keys are revoked. No link is deleted.
#[utoipa::path(delete, path = "/api/v1/workspaces/{id}", operation_id = "deleteWorkspace",
    tag = "Workspaces",
    params(("id" = String, Path), DeletionQuery),
    responses(
        (status = 204, description = "It is deleted"),
        (status = 409, description = "`workspace_not_empty`: it has links, and `move_to` is missing"),
    ),
)]
pub(super) async fn delete(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<OwnerId>,
    Query(query): Query<DeletionQuery>,
) -> ApiResult<StatusCode> {
    let move_to = query.move_to.map(|to| workspace_id("move_to", &to)).transpose()?;
    context.service.workspaces.delete(&caller, id, move_to).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Move links to another workspace
///
/// Moves all of this workspace's links that match, with their clicks and history. It takes a manager
/// of this workspace who is at least an editor of the other. After a failure, a repeat moves the rest.
#[utoipa::path(post, path = "/api/v1/workspaces/{id}/move", operation_id = "moveLinks",
    tag = "Workspaces",
    params(("id" = String, Path)),
    request_body = MoveLinks,
    responses((status = 200, description = "How many links moved", body = Moved)),
)]
pub(super) async fn move_links(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(from): IdPath<OwnerId>,
    body: BufferedBody,
) -> ApiResult<Json<Moved>> {
    let MoveLinks { to, q, tag, status, domain } = json::parse(body.bytes())?;
    // A script's empty variable must not move every link.
    if [&q, &tag, &status, &domain].into_iter().flatten().any(|filter| filter.trim().is_empty()) {
        return Err(Problem::invalid(
            "A filter is empty. To move all links, leave the filters out.",
        ));
    }
    let domain = domain.map(|host| context.service.domains.named(&host)).transpose()?;
    let list = ListQuery {
        health: None,
        updated_since: None,
        archived: None,
        total: None,
        q,
        tag,
        status,
        owner: None,
        sort: None,
        limit: None,
        cursor: None,
    };
    let (request, to) = (list.request(domain)?, workspace_id("to", &to)?);
    Ok(Json(Moved {
        moved: context.service.links.move_matching(&caller, from, request, to).await?,
    }))
}

fn name(body: &BufferedBody) -> ApiResult<Label> {
    Ok(Label::workspace_name(&json::parse::<WorkspaceName>(body.bytes())?.name)?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WorkspaceName {
    #[schema(min_length = 1, max_length = 100, example = "Marketing")]
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DeletionQuery {
    /// The id of the workspace that gets its links. The caller must be at least an editor there.
    move_to: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MoveLinks {
    /// The id of the workspace that gets the links.
    #[schema(example = "WORKSPACE_ID")]
    to: String,
    /// This and the rest are as in a list.
    q: Option<String>,
    tag: Option<String>,
    status: Option<String>,
    domain: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Moved {
    moved: u64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WorkspaceList {
    workspaces: Vec<WorkspaceJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Workspace)]
pub(super) struct WorkspaceJson {
    /// A personal workspace has its user's id.
    id: String,
    name: String,
    /// The caller's role: `viewer`, `editor` or `manager`. An administrator manages every workspace.
    role: &'static str,
    personal: bool,
    /// `false` if the caller sees it only as an administrator.
    member: bool,
    /// Its deletion began and was cut short. Delete it again to complete that.
    deleting: bool,
}

impl From<WorkspaceView> for WorkspaceJson {
    fn from(view: WorkspaceView) -> Self {
        Self {
            id: view.id.to_string(),
            name: view.name,
            role: view.role.name(),
            personal: view.is_personal,
            member: view.is_member,
            deleting: view.is_closing,
        }
    }
}
