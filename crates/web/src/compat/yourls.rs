//! The API of YOURLS, at `/yourls-api.php`.

mod output;
mod request;

use axum::{Router, extract::Request, http::request::Parts, response::Response, routing::get};
use hopwell_core::{Domain, InvalidValue, Label, Link, Patch};
use hopwell_service::{
    Error,
    accounts::Caller,
    links::{LinkView, ListRequest, NumberedRequest, Reuse, SortBy},
};
use output::{Format, Output, Refusal};
use serde_json::{Map, Value, json};

use super::{Params, Shorten};
use crate::{app::Context, problem::Problem};

/// The release of YOURLS whose API this follows, and that release's version of its database.
const VERSION: &str = "1.10.4";
const DB_VERSION: &str = "507";
const MAX_LIMIT: usize = 1_000;
const NO_SIMPLE_STATS: &str = "Need either XML or JSON format for stats";
/// The order of each filter, and whether it is ascending.
const FILTERS: [(&str, (SortBy, bool)); 5] = [
    ("top", (SortBy::Clicks, false)),
    ("bottom", (SortBy::Clicks, true)),
    ("last", (SortBy::Created, false)),
    ("rand", (SortBy::Random, false)),
    ("random", (SortBy::Random, false)),
];

pub(super) fn router() -> Router<Context> {
    Router::new().route("/yourls-api.php", get(answer).post(answer))
}

async fn answer(context: Context, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let mut params = Params::of_query(&head);
    let received = request::add_form(&context, &head, body, &mut params).await;
    let format = params.choice("format", &Format::ALL);
    let output = async {
        received?;
        format.clone()?;
        run(&context, &head, params).await
    };
    let output = output.await.unwrap_or_else(Refusal::into_output);
    output.response(format.ok().flatten().unwrap_or(Format::Xml))
}

async fn run(context: &Context, head: &Parts, mut params: Params) -> Result<Output, Refusal> {
    let caller = &request::caller(context, head, &mut params).await?;
    match params.text("action").as_deref() {
        Some("shorturl") => shorten(context, caller, params).await,
        Some("expand") => {
            let Link { key, settings, .. } = &named_link(context, caller, params).await?.link;
            let fields = json!({
                "keyword": key.code.as_str(),
                "shorturl": context.service.public_url().short_url(key),
                "longurl": settings.destination.as_str(),
                "title": settings.title.as_ref().map_or("", Label::as_str),
            });
            Ok(Output::success(fields, settings.destination.as_str()))
        }
        Some("url-stats") => {
            let view = named_link(context, caller, params).await?;
            let clicks = context.service.links.click_totals(&view).await?.people;
            let link = with_clicks(context, &view.link, clicks);
            Ok(Output::success(json!({ "link": link }), NO_SIMPLE_STATS))
        }
        Some("stats") => stats(context, caller, params).await,
        Some("db-stats") => {
            params.refuse_rest()?;
            Ok(Output::success(
                json!({ "db-stats": totals(context, caller).await? }),
                NO_SIMPLE_STATS,
            ))
        }
        Some("version") => {
            let mut fields = json!({ "version": VERSION });
            if params.flag("db")? {
                fields["db_version"] = DB_VERSION.into();
            }
            params.refuse_rest()?;
            Ok(Output::success(fields, VERSION))
        }
        _ => Err(Problem::invalid(r#"Unknown or missing "action" parameter"#).into()),
    }
}

async fn shorten(
    context: &Context,
    caller: &Caller,
    mut params: Params,
) -> Result<Output, Refusal> {
    let [url, keyword, title] = ["url", "keyword", "title"].map(|name| params.text(name));
    params.refuse_rest()?;
    let shorten = Shorten {
        url: url.as_deref().unwrap_or_default(),
        alias: keyword.as_deref(),
        domain: Domain::DEFAULT,
        options: Patch {
            title: Some(Label::title(&title.unwrap_or_default())?),
            ..Patch::default()
        },
        reuse: Some(Reuse::Plain),
    };
    let LinkView { link, clicks, was_found, .. } = shorten.run(context, caller).await?;
    let (url, short_url) =
        (link.settings.destination.as_str(), context.service.public_url().short_url(&link.key));
    let title = link.settings.title.as_ref().map_or("", Label::as_str);
    let about = json!({
        "keyword": link.key.code.as_str(), "url": url, "title": title, "date": date(&link), "ip": "",
        "clicks": clicks.unwrap_or_default(),
    });
    let fields = json!({ "url": about, "title": title, "shorturl": short_url });
    let output = Output::success(fields, &short_url);
    Ok(match was_found {
        true => output
            .already_there(format!("{url} already exists in database (short URL: {short_url})")),
        false => output.added(format!("{url} added to database")),
    })
}

async fn stats(context: &Context, caller: &Caller, mut params: Params) -> Result<Output, Refusal> {
    let (sort_by, is_ascending) = params.choice("filter", &FILTERS)?.unwrap_or(FILTERS[0].1);
    let limit = params.number("limit")?.unwrap_or(0);
    let offset = params.number("start")?.unwrap_or(0);
    params.refuse_rest()?;
    if limit > MAX_LIMIT {
        return Err(InvalidValue(format!("`limit` can be {MAX_LIMIT} at most.")).into());
    }
    let mut fields = json!({ "stats": totals(context, caller).await? });
    if limit > 0 {
        let (list, is_wanted, needs_total) = (ListRequest::default(), |_: &Link| true, false);
        let request =
            NumberedRequest { list, is_wanted, sort_by, is_ascending, offset, limit, needs_total };
        let page = context.service.links.numbered_page(caller, request).await?;
        let links = Map::from_iter(page.links.iter().zip(1..).map(|((view, clicks), number)| {
            (format!("link_{number}"), with_clicks(context, &view.link, clicks.people))
        }));
        if !links.is_empty() {
            fields["links"] = links.into();
        }
    }
    Ok(Output::success(fields, NO_SIMPLE_STATS))
}

async fn totals(context: &Context, caller: &Caller) -> Result<Value, Error> {
    let counts = context.service.links.counts(caller).await?;
    Ok(json!({ "total_links": counts.links, "total_clicks": counts.clicks.people }))
}

async fn named_link(
    context: &Context,
    caller: &Caller,
    mut params: Params,
) -> Result<LinkView, Error> {
    let name = params.text("shorturl").unwrap_or_default();
    params.refuse_rest()?;
    let key = context.service.domains.link_named(name.trim()).ok_or(Error::NotFound("link"))?;
    context.service.links.get(caller, &key).await
}

/// `ip` is empty, because nobody's address is stored.
fn with_clicks(context: &Context, link: &Link, clicks: u64) -> Value {
    json!({
        "shorturl": context.service.public_url().short_url(&link.key),
        "url": link.settings.destination.as_str(),
        "title": link.settings.title.as_ref().map_or("", Label::as_str),
        "timestamp": date(link),
        "ip": "",
        "clicks": clicks,
    })
}

fn date(link: &Link) -> String {
    link.created_at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
