//! Listing links.

use axum::Json;
use hopwell_core::{Domain, LinkKey, PublicUrl};
use hopwell_service::links::{ListRequest, MAX_PAGES_COUNTED};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    ApiResult,
    extract::{self, Authenticated, ChosenDomain, Query},
    link_json::LinkJson,
    stats::query::with_plus,
};
use crate::app::Context;

/// List links
///
/// A workspace's links, on all domains unless one is chosen. A page that is filtered, or that has large
/// links, may be short or empty and still have a cursor.
#[utoipa::path(get, path = "/api/v1/links", operation_id = "listLinks", tag = "Links",
    params(ListQuery, ChosenDomain),
    responses((status = 200, description = "A page of links", body = LinkList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(query): Query<ListQuery>,
) -> ApiResult<Json<LinkList>> {
    let (links, wants_total, request) =
        (&context.service.links, query.total, query.request(domain)?);
    let total = match wants_total {
        Some(true) => Some(links.total(&caller, &request, MAX_PAGES_COUNTED).await?),
        _ => None,
    };
    let page = links.list(&caller, request).await?;
    let public_url = context.service.public_url();
    Ok(Json(LinkList {
        links: page.links.into_iter().map(|view| LinkJson::new(view, public_url)).collect(),
        damaged: page.damaged.iter().map(|key| DamagedJson::new(key, public_url)).collect(),
        next_cursor: page.next.map(|cursor| cursor.to_string()),
        total: total.map(|total| total.links),
        total_is_exact: total.map(|total| total.is_exact),
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// Words that must all be in the code, the destination, the title or the tags. A link whose
    /// code or short link this is comes first.
    pub q: Option<String>,
    pub tag: Option<String>,
    /// `active`, `scheduled`, `paused`, `needs_password`, `expired`, `used_up`, `quarantined`,
    /// `blocked` or `in_bin`. Links in the bin are listed only if it is `in_bin`.
    pub status: Option<String>,
    /// `unknown`, `ok`, `unsure` or `broken`.
    pub health: Option<String>,
    /// Only the archived links, or only the others. By default both.
    pub archived: Option<bool>,
    /// Only links whose `updated_at` is this time or later.
    #[param(format = DateTime)]
    pub updated_since: Option<String>,
    /// Adds `total`. Counting reads every link that matches, so ask for it on one page only.
    pub total: Option<bool>,
    /// A workspace's id. By default the key's workspace, or else the caller's personal one.
    /// Administrators may also give a user's id, `anonymous` or `all`.
    pub owner: Option<String>,
    /// `newest`, which is the default, or `clicks` for the most clicked first.
    pub sort: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<String>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

impl ListQuery {
    pub fn request(self, domain: Option<Domain>) -> ApiResult<ListRequest> {
        Ok(ListRequest {
            owners: self.owner.map(|owner| owner.parse()).transpose()?,
            search: self.q,
            tag: self.tag,
            status: self.status.map(|status| status.parse()).transpose()?,
            health: self.health.map(|state| state.parse()).transpose()?,
            archived: self.archived,
            domain,
            skips_retired_domains: false,
            restriction: None,
            updated_since: (self.updated_since)
                .map(|time| extract::timestamp("updated_since", &with_plus(&time)))
                .transpose()?,
            order: self.sort.map(|sort| sort.parse()).transpose()?.unwrap_or_default(),
            after: self.cursor.map(|cursor| cursor.parse()).transpose()?,
            limit: extract::page_limit(self.limit.as_deref())?,
        })
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct LinkList {
    links: Vec<LinkJson>,
    /// The links in this stretch whose stored data cannot be read. They can only be deleted. Left
    /// out if there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    damaged: Vec<DamagedJson>,
    /// `null` on the last page.
    #[schema(required)]
    next_cursor: Option<String>,
    /// With `total=true`, how many links match on all pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    total: Option<u64>,
    /// `false` if counting stopped at 100,000 links or after 3 seconds, so that there may be more.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    total_is_exact: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = DamagedLink)]
struct DamagedJson {
    short_code: String,
    short_url: String,
    /// `null` on the default domain.
    #[schema(required)]
    domain: Option<String>,
}

impl DamagedJson {
    fn new(key: &LinkKey, public_url: &PublicUrl) -> Self {
        let domain = key.domain.host().map(str::to_owned);
        Self { short_code: key.code.to_string(), short_url: public_url.short_url(key), domain }
    }
}
