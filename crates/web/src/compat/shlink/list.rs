//! The list of short URLs, with its filters.

use axum::Json;
use hopwell_core::{InvalidValue, Link, Tags};
use hopwell_service::links::{ListRequest, NumberedRequest, SortBy};
use serde_json::Value;

use super::{Answer, ApiKey, domains, paging::Paging, short_urls::short_url};
use crate::{app::Context, compat::Params};

const DEFAULT_PAGE_SIZE: usize = 10;
const MAX_PAGE_SIZE: usize = 1_000;
const ORDERS: [(&str, SortBy); 6] = [
    ("dateCreated", SortBy::Created),
    ("shortCode", SortBy::Code),
    ("longUrl", SortBy::Destination),
    ("title", SortBy::Title),
    ("visits", SortBy::ClicksWithBots),
    ("nonBotVisits", SortBy::Clicks),
];

/// Some tags, and whether a link must have all of them or any.
struct TagFilter(Tags, bool);

pub(super) async fn list(context: Context, ApiKey(caller): ApiKey, mut params: Params) -> Answer {
    let (service, now) = (&context.service, context.service.now());
    let paging = Paging::take(&mut params, Some(DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE)?;
    let (sort_by, is_ascending) = order(&mut params, &ORDERS)?.unwrap_or((SortBy::Created, false));
    let wanted = TagFilter::take(&mut params, "tags")?;
    let unwanted = TagFilter::take(&mut params, "excludeTags")?;
    let (start, end) = (params.time("startDate")?, params.time("endDate")?);
    let skips_used_up = params.flag("excludeMaxVisitsReached")?;
    let skips_expired = params.flag("excludePastValidUntil")?;
    let list = ListRequest {
        search: params.text("searchTerm"),
        domain: params.text("domain").map(|host| domains::named(service, &host)).transpose()?,
        tag: wanted.as_ref().and_then(TagFilter::required),
        ..ListRequest::default()
    };
    params.refuse_rest()?;
    let is_wanted = |link: &Link| {
        wanted.as_ref().is_none_or(|tags| tags.matches(link))
            && !unwanted.as_ref().is_some_and(|tags| tags.matches(link))
            && start.is_none_or(|start| link.created_at >= start)
            && end.is_none_or(|end| link.created_at <= end)
            && !(skips_used_up && link.clicks_left() == Some(0))
            && !(skips_expired && link.settings.expires_at.is_some_and(|at| at <= now))
    };
    let (offset, limit, needs_total) = (paging.offset(), paging.limit(), true);
    let request =
        NumberedRequest { list, is_wanted, sort_by, is_ascending, offset, limit, needs_total };
    let found = service.links.numbered_page(&caller, request).await?;
    let items = found.links.iter().map(|(view, clicks)| short_url(service, &view.link, *clicks));
    Ok(Json(Value::from_iter([("shortUrls", paging.page(items.collect(), found.total)?)])))
}

/// Reads an `orderBy` such as `title-DESC`, and returns its field and whether it is ascending.
pub(super) fn order<T: Copy>(
    params: &mut Params,
    fields: &[(&str, T)],
) -> Result<Option<(T, bool)>, InvalidValue> {
    let Some(text) = params.text("orderBy") else { return Ok(None) };
    let (name, direction) = text.split_once('-').unwrap_or((&text, "ASC"));
    match (fields.iter().find(|field| field.0 == name), direction) {
        (Some(&(_, field)), "ASC" | "DESC") => Ok(Some((field, direction == "ASC"))),
        _ => {
            let names = Vec::from_iter(fields.iter().map(|field| field.0)).join(", ");
            Err(InvalidValue(format!("`orderBy` is one of {names}, with -ASC or -DESC.")))
        }
    }
}

impl TagFilter {
    fn take(params: &mut Params, name: &str) -> Result<Option<Self>, InvalidValue> {
        let needs_all = params.choice(&format!("{name}Mode"), &[("any", false), ("all", true)])?;
        let tags = Tags::parse(&params.all(name))?;
        Ok((!tags.as_slice().is_empty()).then_some(Self(tags, needs_all == Some(true))))
    }

    /// Returns a tag that every match has, so that the store can use its index.
    fn required(&self) -> Option<String> {
        let Self(tags, needs_all) = self;
        tags.as_slice().first().filter(|_| *needs_all || tags.as_slice().len() == 1).cloned()
    }

    fn matches(&self, link: &Link) -> bool {
        let Self(tags, needs_all) = self;
        let mut found = tags.folded().map(|tag| link.settings.tags.spelling_of(&tag).is_some());
        if *needs_all { found.all(|has| has) } else { found.any(|has| has) }
    }
}
