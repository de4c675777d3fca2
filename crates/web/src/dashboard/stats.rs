//! A report as a part of a page: the totals, one graph, and the breakdowns.

mod breakdowns;
mod range;

use askama::Template;
use axum::response::Response;
use breakdowns::Breakdowns;
use hopwell_core::Dimension;
use hopwell_service::{
    Service,
    reports::{ReportRequest, Subject},
};
use range::Range;

use super::{FieldErrors, Frame, Section, SignedIn, chart::Chart, format, urls::Choices};
use crate::{api, problem::Problem};

#[derive(Template)]
#[template(path = "dashboard/stats.html")]
pub(super) struct ReportView {
    frame: Frame,
    /// The whole path of the page that it is on.
    page: String,
    choices: Choices,
    range: Range,
    errors: FieldErrors,
    chips: Vec<Chip>,
    /// The rest of the page is of use while analytics is down.
    figures: Result<Figures, String>,
}

struct Figures {
    totals: [(&'static str, String); 3],
    has_people: bool,
    chart: Chart,
    breakdowns: Breakdowns,
}

/// A filter that is in force.
struct Chip {
    dimension: &'static str,
    value: breakdowns::Label,
    without: String,
}

/// A link that changes one choice.
struct Alternative {
    label: &'static str,
    address: String,
    is_current: bool,
}

impl ReportView {
    /// `path` is that of the page, under the root.
    pub async fn read(
        service: &Service,
        user: &SignedIn,
        subject: &Subject,
        path: &str,
        asked: &Choices,
    ) -> Self {
        let frame = user.frame(Section::Analytics);
        let page = format!("{}{path}", frame.root);
        let choices = asked.keeping(|name| {
            name == "tag" || range::CHOICES.contains(&name) || Dimension::named(name).is_some()
        });
        let mut errors = FieldErrors::default();
        let range = Range::chosen(
            &choices,
            service.now().to_zoned_datetime(frame.zone.clone()),
            &mut errors,
        );
        let request = request(&range, &choices);
        let chips = request.filters.iter().map(|(dimension, value)| Chip {
            dimension: breakdowns::names(*dimension).0,
            value: breakdowns::Label::new(*dimension, value),
            without: choices.without(&[dimension.name()]).at(&page),
        });
        let report = service.reports.report(&user.caller, subject, &request).await;
        let figures = report.map_err(|error| error.to_string()).map(|report| Figures {
            totals: [
                ("Clicks by people", format::number(report.clicks)),
                ("Unique visitors", format::number(report.unique_visitors)),
                ("Clicks by bots", format::number(report.bot_clicks)),
            ],
            has_people: report.clicks > 0,
            chart: Chart::new(&report.series, range.period.interval, range.period.to.is_none()),
            breakdowns: Breakdowns::new(&report, subject, service, &frame.root, &page, &choices),
        });
        Self { chips: chips.collect(), frame, page, choices, range, errors, figures }
    }

    fn presets(&self) -> Vec<Alternative> {
        let rest = self.choices.without(&range::CHOICES);
        let presets = range::PRESETS.iter().map(|preset| Alternative {
            label: preset.label,
            address: rest.with("range", preset.name).at(&self.page),
            is_current: preset.label == self.range.label,
        });
        presets.collect()
    }

    fn intervals(&self) -> Vec<Alternative> {
        let intervals = self.range.intervals.iter().map(|&interval| Alternative {
            label: interval.name(),
            address: self.choices.with("interval", interval.name()).at(&self.page),
            is_current: interval == self.range.period.interval,
        });
        intervals.collect()
    }

    /// What the form for dates passes on.
    fn apart_from_range(&self) -> Vec<(String, String)> {
        self.choices.without(&range::CHOICES).pairs().clone().into_iter().collect()
    }

    fn csv(&self) -> String {
        self.choices.at(&format!("{}/clicks.csv", self.page))
    }
}

pub(super) async fn csv(
    service: &Service,
    user: &SignedIn,
    subject: &Subject,
    choices: &Choices,
) -> Result<Response, Problem> {
    let now = service.now().to_zoned_datetime(user.frame(Section::Analytics).zone);
    let mut errors = FieldErrors::default();
    let range = Range::chosen(choices, now, &mut errors);
    if let Some(error) = errors.of("from").or(errors.of("to")) {
        return Err(Problem::invalid(error));
    }
    let report = service.reports.report(&user.caller, subject, &request(&range, choices)).await?;
    Ok(api::stats::csv::response(&report, service.public_url()))
}

fn request(range: &Range, choices: &Choices) -> ReportRequest {
    let filter =
        |dimension: Dimension| Some((dimension, choices.get(dimension.name())?.to_owned()));
    let filters = Dimension::ALL.into_iter().filter_map(filter).collect();
    ReportRequest { period: range.period.clone(), filters, domain: None }
}
