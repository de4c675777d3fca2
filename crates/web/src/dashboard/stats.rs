//! The report on a page: its controls, the totals, one graph, and the cards below it.

mod breakdowns;
mod controls;
mod conversions;
mod figure;
mod label;
mod map;
mod range;

use askama::Template;
use breakdowns::Card;
pub(super) use controls::Controls;
use conversions::{Conversions, SplitResult};
pub(super) use figure::Figure;
use hopwell_core::{Dimension, Link, ports::Credit};
use hopwell_service::{
    Error, PlaceSource, Service,
    accounts::Action,
    stats::{Selection, Stats, StatsRequest, Subject},
};
pub(super) use label::Label;

use super::{
    Frame, Section, SignedIn,
    chart::Chart,
    format,
    shown_link::ShownLink,
    urls::{self, QueryParams},
};
use crate::{
    api,
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/stats.html")]
pub(super) struct StatsView {
    frame: Frame,
    controls: Controls,
    /// The label, icon and address of each further page about the same links.
    actions: Vec<(&'static str, &'static str, String)>,
    /// The link's version, if the viewer may end its A/B test.
    editable_version: Option<u32>,
    /// An error here does not fail the page, the rest of which is useful while analytics is down.
    figures: Result<Figures, String>,
}

struct Figures {
    totals: [Figure; 3],
    has_people: bool,
    chart: Chart,
    line_names: Vec<String>,
    /// The days of the period before.
    compared_with: Option<String>,
    imported_clicks: u64,
    cards: Vec<Card>,
    conversions: Option<Conversions>,
    /// Whether a filter hides the conversions of a link that tracks them.
    hides_conversions: bool,
    split: Option<SplitResult>,
    lacks_places: bool,
    credit: Option<Credit>,
}

/// What the parts of a report are drawn from.
struct Report<'a> {
    service: &'a Service,
    selection: &'a Selection,
    controls: &'a Controls,
}

impl StatsView {
    /// `path` is the page's path, relative to the dashboard's root.
    pub async fn read(
        service: &Service,
        user: &SignedIn,
        subject: &Subject,
        path: &str,
        query: &QueryParams,
    ) -> Result<Self, Error> {
        let (selection, controls) = select(service, user, subject, path, query).await?;
        let mut view = Self::of(service, &selection, controls).await;
        let (scope, link) = (&user.viewer.scope, selection.link());
        let may_edit = link.map_or(scope.takes_new_links(), |link| {
            user.caller.may(Action::Edit, link.owner).is_ok()
        });
        let about = urls::of_subject(subject).joined(&scope.params());
        let at = |path, view: QueryParams| {
            view.joined(&about).at(&format!("{}{path}", user.frame(Section::Analytics).root))
        };
        view.actions = vec![
            ("Live", "live", at("/clicks", view.controls.apart_from_range().without(&["event"]))),
            ("Compare", "compare", at("/compare", view.controls.view())),
        ];
        if may_edit && !matches!(subject, Subject::Everything) {
            view.actions.push(("Share", "share", at("/shares", QueryParams::default())));
        }
        // A winner among some of the visitors may not be the winner among all.
        let is_unfiltered = view.controls.filters().next().is_none();
        view.editable_version = link.filter(|_| may_edit && is_unfiltered).map(|link| link.version);
        Ok(view)
    }

    /// Draws the report alone, without a way to any other page.
    pub async fn of(service: &Service, selection: &Selection, controls: Controls) -> Self {
        let stats = service.stats.report(selection, &controls.request()).await;
        let report = Report { service, selection, controls: &controls };
        let figures = stats.map(|stats| report.figures(&stats)).map_err(|error| error.to_string());
        Self {
            frame: controls.frame.clone(),
            controls,
            actions: Vec::new(),
            editable_version: None,
            figures,
        }
    }

    pub fn imported_clicks(&self) -> u64 {
        self.figures.as_ref().map_or(0, |figures| figures.imported_clicks)
    }

    pub fn zone_name(&self) -> &str {
        self.frame.zone_name()
    }

    fn csv(&self) -> String {
        self.controls.params.at(&format!("{}/clicks.csv", self.controls.page))
    }
}

impl Report<'_> {
    fn figures(&self, stats: &Stats) -> Figures {
        let previous = stats.previous.as_ref().filter(|previous| previous.is_whole);
        let drawn = previous.filter(|previous| previous.clicks > 0);
        let (period, frame) = (&self.controls.range.period, &self.controls.frame);
        let knows_places =
            stats.breakdown(Dimension::COUNTRY).iter().any(|row| row.value.len() == 2);
        let (source, conversions) = (self.service.place_source(), stats.conversions.as_ref());
        let before = previous.and_then(|it| it.days).map(|(first, last)| format::days(first, last));
        Figures {
            totals: [
                Figure::count("Clicks by people", stats.clicks, previous.map(|it| it.clicks)),
                Figure::count(
                    "Unique visitors",
                    stats.unique_visitors,
                    previous.map(|it| it.unique_visitors),
                ),
                Figure::count("Clicks by bots", stats.bot_clicks, previous.map(|it| it.bot_clicks))
                    .neutral(),
            ],
            has_people: stats.clicks > 0,
            chart: Chart::new(
                &stats.series,
                drawn.map(|it| &it.series[..]).as_slice(),
                period.interval,
                period.to.is_none(),
            ),
            line_names: ["Clicks by people".to_owned()]
                .into_iter()
                .chain(drawn.map(|_| before.clone().unwrap_or_default()))
                .collect(),
            compared_with: before,
            imported_clicks: stats.imported_clicks,
            cards: breakdowns::cards(self, stats),
            conversions: conversions.and_then(|all| {
                Conversions::new(self, all, previous.and_then(|it| it.conversions.as_ref()))
            }),
            hides_conversions: conversions.is_none()
                && self.selection.link().is_some_and(|link| link.settings.extra.track_conversions),
            split: conversions.and_then(|all| all.split_test.as_ref()).map(SplitResult::from),
            lacks_places: !knows_places
                && frame.is_for_admin()
                && !matches!(source, PlaceSource::Database(_)),
            credit: if let PlaceSource::Database(credit) = source { credit } else { None },
        }
    }

    /// Returns a link's label, and for somebody who is signed in the address of its own report.
    fn link_row(&self, link: &Link) -> (Label, Option<String>) {
        let (shown, frame) =
            (ShownLink::new(link.clone(), self.service.public_url()), &self.controls.frame);
        let address = frame
            .viewer
            .is_some()
            .then(|| self.controls.view().at(&format!("{}{}", frame.root, shown.path)));
        (Label::of_link(&shown), address)
    }
}

/// Checks that the user may see the subject, and reads the controls of its report.
pub(super) async fn select(
    service: &Service,
    user: &SignedIn,
    subject: &Subject,
    path: &str,
    query: &QueryParams,
) -> Result<(Selection, Controls), Error> {
    let scope = &user.viewer.scope;
    let request = StatsRequest { owners: Some(scope.owners), ..StatsRequest::default() };
    let selection = service.stats.select(&user.caller, subject, &request).await?;
    let about = match subject {
        Subject::Link(_) => QueryParams::default(),
        _ => urls::of_subject(subject).joined(&scope.params()),
    };
    let controls =
        Controls::read(service, user.frame(Section::Analytics), path, query, &about, &[&selection])
            .await;
    Ok((selection, controls))
}

pub(super) async fn csv(
    service: &Service,
    selection: &Selection,
    controls: &Controls,
) -> PageResult {
    if let Some((_, error)) = controls.errors.first() {
        return Err(Problem::invalid(error));
    }
    let request = controls.request();
    let stats = service.stats.report(selection, &request).await?;
    Ok(api::stats::csv::response(service, selection, &request, &stats))
}
