//! Visits, which are our single clicks.

use axum::{Json, extract::Path};
use hopwell_core::{
    ClickTotals, Dimension, Domain, LinkKey, Traits,
    calendar::{Moment, Period},
    tally::{self, ListedClick},
};
use hopwell_service::{
    Error, Service,
    accounts::Caller,
    stats::{StatsRequest, Subject},
};
use serde_json::{Value, json};

use super::{Answer, ApiKey, domains, paging::Paging, time, visits_summary};
use crate::{app::Context, compat::Params};

/// Shlink's web client asks for this many.
const MAX_PAGE_SIZE: usize = 5_000;

pub(super) async fn overview(context: Context, ApiKey(caller): ApiKey, params: Params) -> Answer {
    params.refuse_rest()?;
    let (stats, request) = (&context.service.stats, &StatsRequest::default());
    let selection = stats.select(&caller, &Subject::Everything, request).await?;
    let visits = visits_summary(stats.count_clicks(&selection, request).await?);
    Ok(Json(json!({ "visits": {
        "visitsCount": visits["total"],
        "orphanVisitsCount": 0,
        "nonOrphanVisits": visits,
        "orphanVisits": visits_summary(ClickTotals::default()),
    }})))
}

pub(super) async fn of_link(
    service: &Service,
    caller: &Caller,
    key: LinkKey,
    params: Params,
) -> Answer {
    page(service, caller, Subject::Link(key), None, params).await
}

pub(super) async fn of_tag(
    context: Context,
    ApiKey(caller): ApiKey,
    Path(tag): Path<String>,
    params: Params,
) -> Answer {
    let known = context.service.tags.spelling(&caller, caller.default_workspace(), &tag).await?;
    page(
        &context.service,
        &caller,
        Subject::Tag(known.ok_or(Error::NotFound("tag"))?),
        None,
        params,
    )
    .await
}

pub(super) async fn of_domain(
    context: Context,
    ApiKey(caller): ApiKey,
    Path(host): Path<String>,
    params: Params,
) -> Answer {
    let domain = Some(domains::named(&context.service, &host)?);
    page(&context.service, &caller, Subject::Everything, domain, params).await
}

pub(super) async fn of_workspace(
    context: Context,
    ApiKey(caller): ApiKey,
    params: Params,
) -> Answer {
    page(&context.service, &caller, Subject::Everything, None, params).await
}

/// Visits that reach no link are not recorded, as in a Shlink that is set not to track them.
pub(super) async fn orphans(_: ApiKey, mut params: Params) -> Answer {
    let paging = Paging::take(&mut params, None, MAX_PAGE_SIZE)?;
    Ok(Json(json!({ "visits": paging.page(Vec::new(), 0)? })))
}

pub(super) async fn delete_orphans(_: ApiKey) -> Json<Value> {
    Json(json!({ "deletedVisits": 0 }))
}

async fn page(
    service: &Service,
    caller: &Caller,
    subject: Subject,
    domain: Option<Domain>,
    mut params: Params,
) -> Answer {
    let paging = Paging::take(&mut params, None, MAX_PAGE_SIZE)?;
    let chosen = params.text("domain").map(|host| domains::named(service, &host)).transpose()?;
    let (from, to) = (params.time("startDate")?, params.time("endDate")?);
    let with_bots = !params.flag("excludeBots")?;
    params.refuse_rest()?;
    // Shlink's end is inclusive, and a period that starts in the future is just empty.
    let to = to.or(from.filter(|&from| from > service.now()));
    let to = to.map(|to| Moment::Instant(tally::start_of(tally::minute(to).saturating_add(1))));
    let period = Period { from: from.map(Moment::Instant), to, ..Period::default() };
    let request = StatsRequest { period, domain: domain.or(chosen), ..StatsRequest::default() };
    let (stats, offset, limit) = (&service.stats, paging.offset(), paging.limit());
    let selection = stats.select(caller, &subject, &request).await?;
    let (clicks, total) =
        stats.numbered_clicks(&selection, &request, with_bots, offset, limit).await?;
    let visits = clicks.iter().map(|click| visit(service, click)).collect();
    Ok(Json(Value::from_iter([("visits", paging.page(visits, total)?)])))
}

fn visit(service: &Service, click: &ListedClick) -> Value {
    let known = |by: Dimension| Some(click.traits[by].as_str()).filter(|it| *it != Traits::UNKNOWN);
    let referrer = known(Dimension::REFERRER).filter(|it| !matches!(*it, "direct" | Traits::OTHER));
    let location = known(Dimension::COUNTRY).map(|code| {
        json!({
            "countryCode": code,
            "countryName": hopwell_artwork::country(code).map_or(code, |country| country.name),
            "regionName": known(Dimension::REGION),
            "cityName": known(Dimension::CITY),
            "latitude": null, "longitude": null, "timezone": null, "isEmpty": false,
        })
    });
    json!({
        "date": time(tally::start_of(click.minute)),
        "referer": referrer.map(|host| format!("https://{host}/")).unwrap_or_default(),
        "userAgent": user_agent(known(Dimension::BROWSER), known(Dimension::OS)),
        "visitLocation": location,
        "potentialBot": click.is_bot,
        "visitedUrl": service.public_url().short_url(&click.link),
        "redirectUrl": null,
    })
}

/// No user agent is stored. This names the browser and the system in words that clients look for.
fn user_agent(browser: Option<&str>, system: Option<&str>) -> String {
    let system = system.map(|name| match name {
        "Windows" => "Windows NT",
        "macOS" => "Macintosh",
        "iOS" => "iPhone or iPad",
        "ChromeOS" => "CrOS",
        other => other,
    });
    let browser = browser.map(|name| name.replace("Samsung Internet", "SamsungBrowser"));
    Vec::from_iter(browser.into_iter().chain(system.map(|name| format!("({name})")))).join(" ")
}
