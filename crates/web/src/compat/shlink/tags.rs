//! Tags.

use axum::{Json, http::StatusCode};
use hopwell_core::Tags;
use hopwell_service::{Error, links::LinkCounts};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, ApiKey, Body, Refusal, list::order, paging::Paging, visits_summary};
use crate::{api::json, app::Context, compat::Params};

const MAX_TAGS: usize = 50_000;

/// Gives the number to sort by. Tags with the same number are sorted by name.
type Number = fn(&LinkCounts) -> u64;

const ORDERS: [(&str, Number); 4] = [
    ("tag", |_| 0),
    ("shortUrlsCount", |counts| counts.links),
    ("visits", |counts| counts.clicks.people + counts.clicks.bots),
    ("nonBotVisits", |counts| counts.clicks.people),
];

pub(super) async fn list(context: Context, ApiKey(caller): ApiKey, params: Params) -> Answer {
    let tags =
        context.service.links.tags(&caller, caller.default_workspace(), "", MAX_TAGS + 1).await?;
    let tags = tags.into_iter().map(|tag| (tag.name, LinkCounts::default())).collect();
    page(tags, params, &ORDERS[..1], |(name, _)| name.into())
}

pub(super) async fn stats(context: Context, ApiKey(caller): ApiKey, params: Params) -> Answer {
    page(context.service.links.counts_by_tag(&caller).await?, params, &ORDERS, |(name, counts)| {
        let visits = visits_summary(counts.clicks);
        json!({ "tag": name, "shortUrlsCount": counts.links, "visitsCount": visits["total"], "visitsSummary": visits })
    })
}

/// `tags` is in alphabetical order.
fn page(
    mut tags: Vec<(String, LinkCounts)>,
    mut params: Params,
    orders: &[(&str, Number)],
    item: fn((String, LinkCounts)) -> Value,
) -> Answer {
    let paging = Paging::take(&mut params, None, MAX_TAGS)?;
    let (number, is_ascending) = order(&mut params, orders)?.unwrap_or((ORDERS[0].1, true));
    let search = Tags::fold(&params.text("searchTerm").unwrap_or_default());
    params.refuse_rest()?;
    tags.retain(|(name, _)| Tags::fold(name).contains(search.as_str()));
    tags.sort_by_key(|(_, counts)| number(counts));
    if !is_ascending {
        tags.reverse();
    }
    Ok(Json(Value::from_iter([("tags", paging.cut(tags.into_iter().map(item))?)])))
}

/// Shlink does not merge two tags.
pub(super) async fn rename(
    context: Context,
    ApiKey(caller): ApiKey,
    params: Params,
    body: Body,
) -> Result<StatusCode, Refusal> {
    params.refuse_rest()?;
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Renaming {
        old_name: String,
        new_name: String,
    }
    let Renaming { old_name, new_name } = json::parse(body?.bytes())?;
    let (tags, owner) = (&context.service.tags, caller.default_workspace());
    if Tags::fold(&old_name) != Tags::fold(&new_name)
        && tags.spelling(&caller, owner, &new_name).await?.is_some()
    {
        let conflict =
            Refusal::new(StatusCode::CONFLICT, "tag-conflict", "Another tag has this name.");
        return Err(conflict.with("oldName", old_name).with("newName", new_name));
    }
    tags.edit(&caller, owner, &old_name, Some(&new_name), None).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn delete(
    context: Context,
    ApiKey(caller): ApiKey,
    mut params: Params,
) -> Result<StatusCode, Refusal> {
    let tags = Tags::parse(&params.all("tags"))?;
    params.refuse_rest()?;
    for tag in tags.as_slice() {
        match context.service.tags.remove(&caller, caller.default_workspace(), tag).await {
            Ok(_) | Err(Error::NotFound("tag")) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(StatusCode::NO_CONTENT)
}
