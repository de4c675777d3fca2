//! Single clicks.

use std::collections::BTreeMap;

use axum::Json;
use hopwell_core::{Dimension, site, tally::ListedClick};
use hopwell_service::{
    accounts::Caller,
    stats::{REFERRER_SITE, breakdowns},
};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

use super::{
    ApiResult, Paging,
    extract::{Authenticated, ChosenDomain, LinkPath, Query, page_limit},
    stats::query::{ClickQuery, Parameters},
};
use crate::app::Context;

struct OfList;

impl Parameters for OfList {
    const OWN: &[(&str, &str)] = &[
        ("from", "A day, or an RFC 3339 time. By default the list goes back to the first click."),
        ("limit", "From 1 to 1,000. By default 100."),
        ("cursor", "The `next_cursor` of the page before."),
    ];
}

type ListQuery = ClickQuery<OfList>;

/// List a link's clicks
#[utoipa::path(get, path = "/api/v1/links/{code}/clicks", operation_id = "listLinkClicks", tag = "Clicks",
    params(LinkPath, ListQuery),
    responses((status = 200, description = "The clicks, newest first", body = ClickList)),
)]
pub(super) async fn of_link(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(pairs): Query<Vec<(String, String)>>,
) -> ApiResult<Json<ClickList>> {
    answer(&context, &caller, ListQuery::about_link(pairs, key)?).await
}

/// List the clicks on all of a workspace's links
#[utoipa::path(get, path = "/api/v1/clicks", operation_id = "listClicks", tag = "Clicks",
    params(("tag" = Option<String>, Query, description = "Only links with this tag."),
        ("owner" = Option<String>, Query, description = "As in a list. `all` is the whole server."),
        ListQuery, ChosenDomain),
    responses((status = 200, description = "The clicks, newest first", body = ClickList)),
)]
pub(super) async fn of_caller(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(pairs): Query<Vec<(String, String)>>,
) -> ApiResult<Json<ClickList>> {
    answer(&context, &caller, ListQuery::about_workspace(pairs, domain)?).await
}

async fn answer(
    context: &Context,
    caller: &Caller,
    query: ListQuery,
) -> ApiResult<Json<ClickList>> {
    let (service, limit) = (&context.service, page_limit(query.get("limit"))?);
    let before =
        query.get("cursor").map(str::parse).transpose().map_err(|_| Paging::invalid_cursor())?;
    let selection = service.stats.select(caller, &query.subject, &query.request).await?;
    let page = service.stats.clicks(&selection, &query.request, before, limit).await?;
    let click = |click: ListedClick| {
        let value = |by: Dimension| match by == REFERRER_SITE {
            true => site::of(&click.traits[Dimension::REFERRER]).to_owned(),
            false => click.traits[by].to_string(),
        };
        ClickJson {
            at: hopwell_core::tally::start_of(click.minute),
            short_code: click.link.code.to_string(),
            short_url: service.public_url().short_url(&click.link),
            is_bot: click.is_bot,
            values: ClickValues(breakdowns().map(|by| (by.name, value(by))).collect()),
        }
    };
    let next_cursor = page.next.map(|cursor| cursor.to_string());
    Ok(Json(ClickList { clicks: page.clicks.into_iter().map(click).collect(), next_cursor }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct ClickList {
    clicks: Vec<ClickJson>,
    /// `null` on the last page.
    #[schema(required)]
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Click)]
struct ClickJson {
    /// The start of the minute. Clicks are stored no more exactly.
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    short_code: String,
    short_url: String,
    is_bot: bool,
    #[serde(flatten)]
    #[schema(inline)]
    values: ClickValues,
}

/// An object with a field for each breakdown.
#[derive(Serialize)]
struct ClickValues(BTreeMap<&'static str, String>);

impl PartialSchema for ClickValues {
    fn schema() -> RefOr<Schema> {
        let add = |object: ObjectBuilder, Dimension { name, help, .. }| {
            let value = ObjectBuilder::new().schema_type(Type::String);
            object
                .property(name, value.description(Some(help).filter(|help| !help.is_empty())))
                .required(name)
        };
        breakdowns().fold(ObjectBuilder::new(), add).into()
    }
}

impl ToSchema for ClickValues {}
