//! Click statistics.

mod conversions;
pub(crate) mod csv;
mod json;
pub(super) mod query;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use hopwell_service::accounts::Caller;
use json::StatsJson;
pub(super) use query::with_plus;
use query::{ClickQuery, Parameters};

use super::{
    ApiResult,
    extract::{Authenticated, ChosenDomain, LinkPath, Query},
};
use crate::{app::Context, problem::Problem};

struct OfReport;

impl Parameters for OfReport {
    const OWN: &[(&str, &str)] = &[
        ("from", "A day, or an RFC 3339 time. By default the period has 30 days."),
        ("interval", "`minute`, `hour`, `day` or `month`. By default `day`."),
        ("compare", "`previous` adds the figures of the period of the same length before."),
        ("event", "Only this event counts as a conversion."),
        ("format", "`json` or `csv`. By default `json`."),
    ];
}

type StatsQuery = ClickQuery<OfReport>;

/// Report a link's clicks
///
/// Any breakdown's name is also a filter.
#[utoipa::path(get, path = "/api/v1/links/{code}/stats", operation_id = "getLinkStats",
    tag = "Clicks",
    params(LinkPath, StatsQuery),
    responses((status = 200, description = "The report",
        content((StatsJson = "application/json"), (String = "text/csv")))),
)]
pub(super) async fn of_link(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(pairs): Query<Vec<(String, String)>>,
) -> ApiResult<Response> {
    answer(&context, &caller, StatsQuery::about_link(pairs, key)?).await
}

/// Report the clicks on all of a workspace's links
///
/// Any breakdown's name is also a filter.
#[utoipa::path(get, path = "/api/v1/stats", operation_id = "getStats", tag = "Clicks",
    params(("tag" = Option<String>, Query, description = "Only links with this tag."),
        ("owner" = Option<String>, Query, description = "As in a list. `all` is the whole server."),
        StatsQuery, ChosenDomain),
    responses((status = 200, description = "The report",
        content((StatsJson = "application/json"), (String = "text/csv")))),
)]
pub(super) async fn of_caller(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(pairs): Query<Vec<(String, String)>>,
) -> ApiResult<Response> {
    answer(&context, &caller, StatsQuery::about_workspace(pairs, domain)?).await
}

async fn answer(context: &Context, caller: &Caller, query: StatsQuery) -> ApiResult<Response> {
    let as_csv = match query.get("format").map(str::to_ascii_lowercase).as_deref() {
        None | Some("json") => false,
        Some("csv") => true,
        Some(_) => return Err(Problem::invalid("`format` is json or csv.")),
    };
    let (service, request) = (&context.service, &query.request);
    let selection = service.stats.select(caller, &query.subject, request).await?;
    let stats = service.stats.report(&selection, request).await?;
    Ok(match as_csv {
        true => csv::response(service, &selection, request, &stats),
        false => Json(StatsJson::new(&stats, service.public_url())).into_response(),
    })
}
