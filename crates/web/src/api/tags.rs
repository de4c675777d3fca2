//! A workspace's tags.

use axum::{Json, http::StatusCode};
use hopwell_core::{TagColor, TagUse};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    ApiResult, Paging,
    body::BufferedBody,
    extract::{self, Authenticated, InWorkspace, NamePath, Query},
    json,
};
use crate::app::Context;

/// List tags
///
/// The tags of a workspace's links, in alphabetical order.
#[utoipa::path(get, path = "/api/v1/tags", operation_id = "listTags", tag = "Tags",
    params(TagQuery),
    responses((status = 200, description = "A page of tags", body = TagList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<TagQuery>,
) -> ApiResult<Json<TagList>> {
    let TagQuery { owner, limit, cursor } = query;
    let (owner, limit) =
        (InWorkspace { owner }.of(&caller)?, extract::page_limit(limit.as_deref())?);
    let after =
        hex::decode(cursor.unwrap_or_default()).ok().and_then(|it| String::from_utf8(it).ok());
    let after = after.ok_or_else(Paging::invalid_cursor)?;
    let mut tags = context.service.links.tags(&caller, owner, &after, limit + 1).await?;
    let next_cursor = Paging::cut(&mut tags, limit, |tag| hex::encode(&tag.name));
    let colors = context.service.tags.colors(&caller, owner).await?;
    let tag = |TagUse { name, links }| TagJson { color: colors.of(&name).name(), name, links };
    Ok(Json(TagList { tags: tags.into_iter().map(tag).collect(), next_cursor }))
}

/// Rename, merge or colour a tag
///
/// Giving a tag the name of another merges the two. Each link's history records the change. If the
/// request fails midway, repeat it.
#[utoipa::path(patch, path = "/api/v1/tags/{tag}", operation_id = "editTag", tag = "Tags",
    params(("tag" = String, Path), InWorkspace),
    request_body = EditTag,
    responses(
        (status = 200, description = "The tag as it now is", body = EditedTag),
        (status = 404, description = "No link has this tag"),
    ),
)]
pub(super) async fn edit(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(tag): NamePath,
    Query(query): Query<InWorkspace>,
    body: BufferedBody,
) -> ApiResult<Json<EditedTag>> {
    let EditTag { name, color } = json::parse(body.bytes())?;
    let (owner, color) = (query.of(&caller)?, color.map(|it| it.parse::<TagColor>()).transpose()?);
    let tag = context.service.tags.edit(&caller, owner, &tag, name.as_deref(), color).await?;
    Ok(Json(EditedTag {
        name: tag.name,
        color: tag.color.name(),
        changed: tag.changed,
        merged: tag.is_merged,
    }))
}

/// Remove a tag
///
/// Takes it off every link of the workspace. The links stay. A campaign of this name ends with it.
#[utoipa::path(delete, path = "/api/v1/tags/{tag}", operation_id = "removeTag", tag = "Tags",
    params(("tag" = String, Path), InWorkspace),
    responses((status = 204, description = "No link has it any more")),
)]
pub(super) async fn remove(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(tag): NamePath,
    Query(query): Query<InWorkspace>,
) -> ApiResult<StatusCode> {
    context.service.tags.remove(&caller, query.of(&caller)?, &tag).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct TagQuery {
    /// A workspace's id. By default the key's workspace, or else the caller's personal one.
    owner: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct EditTag {
    #[schema(max_length = 100, example = "spring")]
    name: Option<String>,
    /// `gray`, `red`, `orange`, `yellow`, `green`, `teal`, `blue`, `purple` or `pink`.
    color: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct TagList {
    tags: Vec<TagJson>,
    /// `null` on the last page.
    #[schema(required)]
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Tag)]
struct TagJson {
    name: String,
    color: &'static str,
    /// How many links have it. Counting stops at 1,000.
    links: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct EditedTag {
    name: String,
    color: &'static str,
    /// How many links were changed.
    changed: u64,
    /// Whether other links had the new name already.
    merged: bool,
}
