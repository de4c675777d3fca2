//! Renders statistics as lines of text.

use std::collections::HashMap;

use hopwell_core::Dimension;
use serde::Deserialize;

use super::{
    chart,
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
        vec![
            format!("Period    {first} to {last}, {}", printable(layout.zone)),
            format!("Clicks    {}", self.clicks),
            format!("Visitors  {}", self.unique_visitors),
            format!("Bots      {}", self.bot_clicks),
        ]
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
            let rows = shares.iter().take(layout.top).map(|row| (row.value.clone(), row.clicks));
            let says_something = shares.iter().any(|share| share.value != "unknown");
            says_something.then(|| Panel::new(dimension.name(), rows, self.clicks))
        });
        links.into_iter().chain(breakdowns).collect()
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
