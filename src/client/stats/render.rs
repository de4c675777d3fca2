//! Renders statistics as lines of text.

use std::collections::HashMap;

use hopwell_core::Dimension;
use hopwell_service::stats::Change;
use serde::Deserialize;

use super::{
    chart,
    conversions::Conversions,
    panel::{self, Panel},
};
use crate::output::printable;

#[derive(Deserialize)]
pub(super) struct StatsResponse {
    clicks: u64,
    unique_visitors: u64,
    bot_clicks: u64,
    series: Vec<Bucket>,
    breakdowns: HashMap<String, Vec<Share>>,
    top_links: Vec<LinkClicks>,
    imported_clicks: Option<u64>,
    previous: Option<Previous>,
    #[serde(flatten)]
    pub conversions: Conversions,
}

#[derive(Deserialize)]
struct Previous {
    clicks: u64,
    unique_visitors: u64,
    bot_clicks: u64,
}

#[derive(Deserialize)]
struct Bucket {
    start: String,
    clicks: u64,
}

#[derive(Deserialize)]
struct Share {
    value: String,
    clicks: u64,
    country: Option<String>,
    region: Option<String>,
}

#[derive(Deserialize)]
struct LinkClicks {
    short_code: String,
    title: Option<String>,
    clicks: u64,
}

pub(super) struct Layout<'a> {
    /// The terminal's width. Without one, as in a pipe, each figure gets a line and nothing is
    /// truncated.
    pub width: Option<usize>,
    pub interval: &'a str,
    pub zone: &'a str,
    pub top: usize,
    pub with_links: bool,
}

impl StatsResponse {
    pub fn lines(&self, layout: &Layout) -> Vec<String> {
        let mut sections = vec![self.totals(layout)];
        sections.extend(self.conversions.split_test());
        let (series, breakdowns) = (self.series(layout), self.breakdowns(layout));
        match layout.width {
            _ if self.clicks == 0 => {}
            Some(width) => {
                sections.push(chart::lines(&series.rows, layout.interval, width));
                sections.extend(panel::side_by_side(&breakdowns, width));
            }
            None => sections.extend([series].iter().chain(&breakdowns).map(Panel::plain)),
        }
        let lines = sections.join(&String::new());
        let fit = |line: &String| match layout.width {
            Some(width) => console::truncate_str(line.trim_end(), width, "…").into_owned(),
            None => line.clone(),
        };
        lines.iter().map(fit).collect()
    }

    fn totals(&self, layout: &Layout) -> Vec<String> {
        let [first, last] = [self.series.first(), self.series.last()]
            .map(|bucket| bucket.map_or_else(String::new, |bucket| bucket.label(layout)));
        let [clicks, visitors, bots] = self.figures();
        let mut lines = vec![
            format!("Period    {first} to {last}, {}", printable(layout.zone)),
            format!("Clicks    {clicks}"),
            format!("Visitors  {visitors}"),
            format!("Bots      {bots}"),
        ];
        lines.extend(self.conversions.summary().map(|summary| format!("Converted {summary}")));
        lines.extend(
            self.imported_clicks
                .map(|clicks| format!("Imported  {clicks}, which are in no period")),
        );
        lines
    }

    /// Returns the clicks, the visitors and the bots, each with its change if that was asked for.
    pub fn figures(&self) -> [String; 3] {
        let now = [self.clicks, self.unique_visitors, self.bot_clicks];
        let before =
            self.previous.as_ref().map(|it| [it.clicks, it.unique_visitors, it.bot_clicks]);
        std::array::from_fn(|index| match (now[index], before.map(|before| before[index])) {
            (now, None) => now.to_string(),
            (now, Some(before)) => match Change::between(before, now) {
                Some(change) => format!("{now} ({change}, from {before})"),
                None => format!("{now} (from 0)"),
            },
        })
    }

    fn series(&self, layout: &Layout) -> Panel {
        let rows = self.series.iter().map(|bucket| (bucket.label(layout), bucket.clicks));
        Panel::new(layout.interval, rows, self.clicks)
    }

    /// Returns a panel for each breakdown, except those whose values are all unknown.
    fn breakdowns(&self, layout: &Layout) -> Vec<Panel> {
        let links = self.top_links.iter().take(layout.top).map(|link| {
            let title = link.title.as_ref().map(|title| format!(" ({title})"));
            (format!("{}{}", link.short_code, title.unwrap_or_default()), link.clicks)
        });
        let links = layout.with_links.then(|| Panel::new("link", links, self.clicks));
        let breakdowns = Dimension::ALL.iter().filter_map(|dimension| {
            let shares = self.breakdowns.get(dimension.name())?;
            let rows = shares.iter().take(layout.top).map(|row| (row.label(), row.clicks));
            let says_something = shares.iter().any(|share| share.value != "unknown");
            says_something.then(|| Panel::new(dimension.name(), rows, self.clicks))
        });
        links.into_iter().chain(breakdowns).collect()
    }
}

impl Share {
    fn label(&self) -> String {
        let within =
            [&self.region, &self.country].into_iter().flatten().filter(|part| *part != "unknown");
        within.fold(self.value.clone(), |label, part| format!("{label}, {part}"))
    }
}

impl Bucket {
    fn label(&self, layout: &Layout) -> String {
        let pattern = match layout.interval {
            "month" => "YYYY-MM",
            "day" => "YYYY-MM-DD",
            _ => "YYYY-MM-DD hh:mm",
        };
        printable(&self.start.replace('T', " ").chars().take(pattern.len()).collect::<String>())
    }
}
