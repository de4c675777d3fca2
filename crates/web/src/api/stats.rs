//! Click statistics.

mod conversions;
pub(crate) mod csv;
mod json;
pub(crate) mod query;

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
    ];
}

type Pairs = Vec<(String, String)>;
type StatsQuery = ClickQuery<OfReport>;

/// Report a link's clicks
///
/// Any breakdown's name is also a filter.
#[utoipa::path(get, path = "/api/v1/links/{code}/stats", operation_id = "getLinkStats",
    tag = "Clicks",
    params(LinkPath, StatsQuery),
    responses((status = 200, description = "The report", body = StatsJson)),
)]
pub(super) async fn of_link(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(mut pairs): Query<Pairs>,
) -> ApiResult<Response> {
    let as_csv = take_format(&mut pairs)?;
    answer(&context, &caller, StatsQuery::about_link(pairs, key)?, as_csv).await
}

/// Report a link's clicks as CSV
#[utoipa::path(get, path = "/api/v1/links/{code}/stats.csv", operation_id = "getLinkStatsCsv",
    tag = "Clicks",
    params(LinkPath, StatsQuery),
    responses((status = 200, description = "The report", content((String = "text/csv")))),
)]
pub(super) async fn csv_of_link(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(pairs): Query<Pairs>,
) -> ApiResult<Response> {
    answer(&context, &caller, StatsQuery::about_link(pairs, key)?, true).await
}

/// Report the clicks on all of a workspace's links
///
/// Any breakdown's name is also a filter.
#[utoipa::path(get, path = "/api/v1/stats", operation_id = "getStats", tag = "Clicks",
    params(("tag" = Option<String>, Query, description = "Only links with this tag."),
        ("owner" = Option<String>, Query, description = "As in a list. `all` is the whole server."),
        StatsQuery, ChosenDomain),
    responses((status = 200, description = "The report", body = StatsJson)),
)]
pub(super) async fn of_caller(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(mut pairs): Query<Pairs>,
) -> ApiResult<Response> {
    let as_csv = take_format(&mut pairs)?;
    answer(&context, &caller, StatsQuery::about_workspace(pairs, domain)?, as_csv).await
}

/// Report the clicks on all of a workspace's links as CSV
#[utoipa::path(get, path = "/api/v1/stats.csv", operation_id = "getStatsCsv", tag = "Clicks",
    params(("tag" = Option<String>, Query, description = "Only links with this tag."),
        ("owner" = Option<String>, Query, description = "As in a list. `all` is the whole server."),
        StatsQuery, ChosenDomain),
    responses((status = 200, description = "The report", content((String = "text/csv")))),
)]
pub(super) async fn csv_of_caller(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(pairs): Query<Pairs>,
) -> ApiResult<Response> {
    answer(&context, &caller, StatsQuery::about_workspace(pairs, domain)?, true).await
}

/// Returns whether `format` asks for CSV. The OpenAPI document leaves this parameter out, because a
/// generated client would parse the answer as JSON.
fn take_format(pairs: &mut Pairs) -> ApiResult<bool> {
    let formats = pairs.extract_if(.., |pair| pair.0 == "format").map(|pair| pair.1.to_lowercase());
    match Vec::from_iter(formats).join(" ").as_str() {
        "" | "json" => Ok(false),
        "csv" => Ok(true),
        _ => Err(Problem::invalid("`format` is json or csv.")),
    }
}

async fn answer(
    context: &Context,
    caller: &Caller,
    query: StatsQuery,
    as_csv: bool,
) -> ApiResult<Response> {
    let (service, request) = (&context.service, &query.request);
    let selection = service.stats.select(caller, &query.subject, request).await?;
    let stats = service.stats.report(&selection, request).await?;
    Ok(match as_csv {
        true => csv::response(service, &selection, request, &stats),
        false => Json(StatsJson::new(&stats, service.public_url())).into_response(),
    })
}
