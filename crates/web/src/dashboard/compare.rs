//! Several links and tags side by side. Each is a parameter of its own: `link`, `link2`, `tag3`.

use askama::Template;
use hopwell_core::conversion::Money;
use hopwell_service::{
    Error, Service,
    links::{ListRequest, Order},
    stats::{Selection, StatsRequest, Subject, Totals},
};

use super::{
    Frame, Scope, Section, SignedIn,
    chart::Chart,
    format, html,
    shown_link::ShownLink,
    stats::{Controls, Label},
    urls::{self, QueryParams},
};
use crate::{app::Context, problem::PageResult};

/// More lines than these cannot be told apart.
pub(super) const MAX_COMPARED: usize = 6;
const MAX_SUGGESTIONS: usize = 100;

#[derive(Template)]
#[template(path = "dashboard/compare.html")]
struct Comparison {
    frame: Frame,
    controls: Controls,
    rows: Vec<Row>,
    /// What was asked for and cannot be shown, and why.
    refused: Vec<(String, String)>,
    chart: Option<Chart>,
    names: Vec<String>,
    has_conversions: bool,
    /// The number for the next parameter, unless the page is full.
    next: Option<usize>,
    links: Vec<ShownLink>,
    tags: Vec<String>,
}

struct Row {
    label: Label,
    is_tag: bool,
    report: String,
    without: String,
    totals: Totals,
}

/// One thing to compare, with the parameter that names it.
struct Item {
    name: String,
    subject: Subject,
    selection: Selection,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let (service, scope, frame) = (&context.service, user.scope()?, user.frame(Section::Analytics));
    let (items, refused) = items(service, &user, &params).await?;
    let about =
        params.keeping(|name| items.iter().any(|item| item.name == name)).joined(&scope.params());
    let selections = Vec::from_iter(items.iter().map(|item| &item.selection));
    let controls =
        Controls::read(service, frame.clone(), "/compare", &params, &about, &selections).await;
    let mut rows = Vec::new();
    for Item { name, subject, selection } in &items {
        let shown = selection.link().map(|link| ShownLink::new(link.clone(), service.public_url()));
        rows.push(Row {
            label: shown
                .as_ref()
                .map_or_else(|| Label::plain(selection.tag().unwrap_or_default()), Label::of_link),
            is_tag: shown.is_none(),
            report: urls::of_report(subject, scope.params(), controls.view()),
            without: controls.params.without(&[name]).at(&controls.page),
            totals: service.stats.totals(selection, &controls.request()).await?,
        });
    }
    let (lines, period) =
        (Vec::from_iter(rows.iter().map(|row| &row.totals.series[..])), &controls.range.period);
    let (links, tags) = suggestions(service, &user, scope).await?;
    let highest = items.iter().filter_map(|item| number_of(&item.name)).max();
    Ok(html(&Comparison {
        chart: lines
            .split_first()
            .map(|(first, others)| Chart::new(first, others, period.interval, false)),
        names: rows.iter().map(|row| row.label.text.clone()).collect(),
        has_conversions: rows
            .iter()
            .any(|row| row.totals.conversions.as_ref().is_some_and(|it| it.count() > 0)),
        next: (rows.len() < MAX_COMPARED)
            .then(|| highest.map_or(1, |number| usize::from(number) + 1)),
        frame,
        controls,
        rows,
        refused,
        links,
        tags,
    }))
}

/// Returns the path that compares these links, relative to the dashboard's root.
pub(super) fn path_for(references: &[String], list: &QueryParams) -> String {
    let params = list.keeping(|name| name == "owner");
    // One more than fits lets the page say that some are left out.
    let numbered = references.iter().take(MAX_COMPARED + 1).zip(1..);
    numbered
        .fold(params, |params, (link, number)| params.with(&format!("link{number}"), link))
        .at("/compare")
}

async fn items(
    service: &Service,
    user: &SignedIn,
    params: &QueryParams,
) -> Result<(Vec<Item>, Vec<(String, String)>), Error> {
    let request =
        StatsRequest { owners: Some(user.viewer.scope.owners), ..StatsRequest::default() };
    let mut asked = Vec::from_iter(
        params
            .pairs()
            .iter()
            .filter_map(|(name, value)| Some((number_of(name)?, name, value.trim()))),
    );
    asked.sort();
    let (mut items, mut refused) = (Vec::<Item>::new(), Vec::new());
    for (index, (_, name, value)) in asked.into_iter().enumerate() {
        if index == MAX_COMPARED {
            refused.push((value.into(), format!("Only {MAX_COMPARED} can be compared at once.")));
            break;
        }
        let select = async {
            let subject =
                match service.domains.link_named(value).filter(|_| !value.starts_with("//")) {
                    _ if name.starts_with("tag") => Subject::Tag(value.into()),
                    Some(key) => Subject::Link(key),
                    None => Subject::Link(urls::referenced(value)?),
                };
            let selection = service.stats.select(&user.caller, &subject, &request).await?;
            if let Subject::Tag(tag) = &subject {
                let tagged = ListRequest {
                    owners: request.owners,
                    tag: Some(tag.clone()),
                    limit: 1,
                    ..ListRequest::default()
                };
                let page = service.links.list(&user.caller, tagged).await?;
                if page.links.is_empty() && page.next.is_none() {
                    return Err(Error::NotFound("tag"));
                }
            }
            Ok(Item { name: name.clone(), subject, selection })
        };
        let identity = |item: &Item| {
            (
                item.selection.link().map(|link| link.id),
                item.selection.tag().map(hopwell_core::Tags::fold),
            )
        };
        match select.await {
            Ok(new) if items.iter().any(|item| identity(item) == identity(&new)) => {}
            Ok(new) => items.push(new),
            Err(error @ Error::Store(_)) => return Err(error),
            Err(error) => refused.push((value.into(), error.to_string())),
        }
    }
    Ok((items, refused))
}

fn number_of(name: &str) -> Option<u16> {
    let number = name.strip_prefix("link").or(name.strip_prefix("tag"))?;
    if number.is_empty() { Some(1) } else { number.parse().ok() }
}

async fn suggestions(
    service: &Service,
    user: &SignedIn,
    scope: &Scope,
) -> Result<(Vec<ShownLink>, Vec<String>), Error> {
    let request = ListRequest {
        owners: Some(scope.owners),
        order: Order::MostClicked,
        limit: MAX_SUGGESTIONS,
        ..ListRequest::default()
    };
    let links = service.links.list(&user.caller, request).await?.links.into_iter();
    let tags = match scope.owners.workspace() {
        Some(owner) => service.links.tags(&user.caller, owner, "", MAX_SUGGESTIONS).await?,
        None => Vec::new(),
    };
    Ok((
        links.map(|view| ShownLink::new(view.link, service.public_url())).collect(),
        tags.into_iter().map(|tag| tag.name).collect(),
    ))
}

impl Row {
    /// Returns the conversions, their rate and the revenue.
    fn conversions(&self) -> Option<(String, String, Vec<Money>)> {
        let outcome = self.totals.conversions.as_ref()?;
        Some((
            format::number(outcome.count()),
            format::rate(outcome.proportion().rate()),
            outcome.revenue(),
        ))
    }
}
