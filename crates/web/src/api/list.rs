//! Pages of links.

use axum::{Json, extract::State};
use hopwell_core::Owners;
use hopwell_service::links::ListRequest;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Answer,
    extract::{self, Authenticated, KnownDomain, Query},
    link_json::LinkJson,
};
use crate::{app::Context, problem::Problem};

/// List links
///
/// The caller's. A filtered page may be short, or empty, and still have a cursor.
#[utoipa::path(get, path = "/api/v1/links", operation_id = "listLinks", tag = "Links",
    params(ListQuery),
    responses((status = 200, description = "A page of links", body = LinkList)),
)]
pub(super) async fn list(
    State(context): State<Context>,
    Authenticated(caller): Authenticated,
    _: KnownDomain,
    Query(query): Query<ListQuery>,
) -> Answer<Json<LinkList>> {
    let request = ListRequest {
        owners: query.owner.as_deref().map(owners).transpose()?,
        search: query.q,
        tag: query.tag,
        status: query.status.map(|status| status.parse()).transpose()?,
        restriction: None,
        order: query.sort.map(|sort| sort.parse()).transpose()?.unwrap_or_default(),
        after: query.cursor.map(|cursor| cursor.parse()).transpose()?,
        limit: extract::page_limit(query.limit.as_deref())?,
    };
    let page = context.service.links.list(&caller, request).await?;
    let public_url = context.service.public_url();
    Ok(Json(LinkList {
        links: page.links.into_iter().map(|view| LinkJson::new(view, public_url)).collect(),
        next_cursor: page.next.map(|cursor| cursor.to_string()),
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// Words that must all be in the code, the destination, the title or the tags.
    q: Option<String>,
    tag: Option<String>,
    /// `active`, `paused`, `expired`, `quarantined` or `blocked`.
    status: Option<String>,
    /// For administrators: a user's id, `anonymous` or `all`.
    owner: Option<String>,
    /// `newest`, which is the default, or `clicks` for the most clicked first.
    sort: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct LinkList {
    links: Vec<LinkJson>,
    /// `null` on the last page.
    #[schema(required)]
    next_cursor: Option<String>,
}

pub(crate) fn owners(text: &str) -> Answer<Owners> {
    match text {
        "all" => Ok(Owners::All),
        "anonymous" => Ok(Owners::Only(None)),
        id => (id.parse().map(|id| Owners::Only(Some(id))))
            .map_err(|_| Problem::invalid("`owner` is a user's id, `anonymous` or `all`.")),
    }
}
