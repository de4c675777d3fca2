//! Click totals.

use axum::{Json, extract::State};
use hopwell_core::{ClickTotals, InvalidValue};
use hopwell_service::reports::Period;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Answer,
    extract::{self, Authenticated, KnownDomain, LinkPath, Query},
};
use crate::{app::Context, problem::Problem};

/// Count a link's clicks
#[utoipa::path(get, path = "/api/v1/links/{code}/stats", operation_id = "getLinkStats",
    tag = "Clicks",
    params(LinkPath, StatsQuery),
    responses((status = 200, description = "The totals of the period", body = Report)),
)]
pub(super) async fn of_link(
    State(context): State<Context>,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Report>> {
    if query.tag.is_some() {
        return Err(Problem::invalid("`tag` selects among links, so it is for /api/v1/stats."));
    }
    Ok(Json(context.service.reports.of_link(&caller, &key, query.period()?).await?.into()))
}

/// Count the clicks on all of the caller's links
#[utoipa::path(get, path = "/api/v1/stats", operation_id = "getStats", tag = "Clicks",
    params(StatsQuery, ("tag" = Option<String>, Query, description = "Only links with this tag")),
    responses((status = 200, description = "The totals of the period", body = Report)),
)]
pub(super) async fn of_caller(
    State(context): State<Context>,
    Authenticated(caller): Authenticated,
    _: KnownDomain,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Report>> {
    let reports = &context.service.reports;
    Ok(Json(reports.of_caller(&caller, query.tag.as_deref(), query.period()?).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct StatsQuery {
    /// By default 30 days before `to`.
    #[param(format = DateTime)]
    from: Option<String>,
    /// By default now.
    #[param(format = DateTime)]
    to: Option<String>,
    #[param(ignore)]
    tag: Option<String>,
}

impl StatsQuery {
    fn period(&self) -> Result<Period, InvalidValue> {
        Ok(Period {
            from: self.from.as_deref().map(|from| time_in_query("from", from)).transpose()?,
            to: self.to.as_deref().map(|to| time_in_query("to", to)).transpose()?,
        })
    }
}

/// An offset's `+` arrives as a space unless it was escaped.
fn time_in_query(name: &str, text: &str) -> Result<Timestamp, InvalidValue> {
    match text.rsplit_once(' ') {
        Some((time, offset)) if time.contains(':') => {
            extract::timestamp(name, &format!("{time}+{offset}"))
        }
        _ => extract::timestamp(name, text),
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Report {
    /// People.
    clicks: u64,
    /// Crawlers, link previews and scripts.
    bot_clicks: u64,
}

impl From<ClickTotals> for Report {
    fn from(totals: ClickTotals) -> Self {
        Self { clicks: totals.people, bot_clicks: totals.bots }
    }
}
