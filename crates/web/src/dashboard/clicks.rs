//! The live list of single clicks.

use askama::Template;
use hopwell_core::{
    Dimension, Traits,
    calendar::Period,
    site,
    tally::{self, ListedClick},
};
use hopwell_service::stats::{REFERRER_SITE, StatsRequest, Subject};

use super::{
    Frame, Section, SignedIn, format, html, link,
    stats::{self, Controls, Label},
    urls::{self, QueryParams},
};
use crate::{api::Paging, app::Context, problem::PageResult};

const PAGE_SIZE: usize = 50;

#[derive(Template)]
#[template(path = "dashboard/clicks.html")]
struct ClickList {
    frame: Frame,
    controls: Controls,
    /// The link or the tag, unless the list is of all links.
    about: Option<String>,
    report: String,
    rows: Vec<Row>,
    is_first_page: bool,
    older: Option<String>,
}

struct Row {
    when: String,
    code: String,
    path: String,
    is_bot: bool,
    is_scan: bool,
    place: Label,
    referrer: Label,
    device: Label,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let (service, subject) = (&context.service, urls::subject_in(&params)?);
    user.scope()?;
    let query = params.without(&["range", "from", "to", "interval", "event"]);
    let (selection, mut controls) =
        stats::select(service, &user, &subject, "/clicks", &query).await?;
    let user = match selection.link() {
        Some(link) => link::within_workspace_of(service, &user, link.owner).await?,
        None => user,
    };
    controls.params = controls.params.joined(&urls::of_subject(&subject));
    let mut frame = user.frame(Section::Analytics);
    frame.zone = controls.frame.zone.clone();
    let before =
        params.get("cursor").map(str::parse).transpose().map_err(|_| Paging::invalid_cursor())?;
    let request = StatsRequest { period: Period::default(), ..controls.request() };
    let page = service.stats.clicks(&selection, &request, before, PAGE_SIZE).await?;
    Ok(html(&ClickList {
        about: match &subject {
            Subject::Link(key) => Some(format::readable(&service.public_url().short_url(key))),
            Subject::Tag(tag) => Some(format!("links tagged {tag}")),
            Subject::Everything => None,
        },
        report: urls::of_report(&subject, user.viewer.scope.params(), controls.view()),
        rows: page.clicks.iter().map(|click| Row::new(click, &frame)).collect(),
        is_first_page: params.get("cursor").is_none(),
        older: page.next.map(|cursor| controls.with("cursor", &cursor.to_string())),
        controls,
        frame,
    }))
}

impl Row {
    fn new(click: &ListedClick, frame: &Frame) -> Self {
        let label = |by| Label::new(by, &click.traits[by]);
        let known =
            |by| Some(click.traits[by].to_string()).filter(|value| value != Traits::UNKNOWN);
        Self {
            when: frame.time(&tally::start_of(click.minute)),
            code: click.link.name(),
            path: urls::of_link(&click.link),
            is_bot: click.is_bot,
            is_scan: click.traits[Dimension::SOURCE] == "qr",
            place: Label { detail: known(Dimension::CITY), ..label(Dimension::COUNTRY) },
            referrer: Label::new(REFERRER_SITE, site::of(&click.traits[Dimension::REFERRER])),
            device: Label { detail: known(Dimension::OS), ..label(Dimension::BROWSER) },
        }
    }
}
