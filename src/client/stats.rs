//! `hopwell stats`: its arguments, and the requests that they stand for.

mod chart;
mod conversions;
mod panel;
mod render;

use std::{io, num::NonZeroUsize};

use anyhow::{Context, Result, ensure};
use clap::{Args, builder::PossibleValuesParser};
use console::Term;
use render::{Layout, StatsResponse};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{api::Api, args::Connection, click_filters::ClickFilters, tables};
use crate::output;

#[derive(Args)]
pub struct Stats {
    /// A short code, an alias, or the whole short link; without it, all of your links. Several links
    /// and tags are shown side by side
    #[arg(value_name = "CODE")]
    codes: Vec<String>,
    /// Your links with this tag; repeat it for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    #[command(flatten)]
    filters: ClickFilters,
    /// The length of each step of the series
    #[arg(long, default_value = "day")]
    #[arg(value_parser = PossibleValuesParser::new(["minute", "hour", "day", "month"]))]
    interval: String,
    /// Add the change since the period of the same length before
    #[arg(long)]
    compare: bool,
    /// Count only this event as a conversion
    #[arg(long)]
    event: Option<String>,
    /// How many rows of each breakdown to draw
    #[arg(long, default_value = "5", value_name = "N")]
    top: NonZeroUsize,
    /// Print the whole report as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    pub connection: Connection,
}

impl Stats {
    /// Returns the answer to draw, or `None` if the command has printed it already.
    pub async fn fetch(&self, api: &Api) -> Result<Option<Value>> {
        ensure!(
            self.filters.owner.is_none() || self.codes.is_empty() || !self.tags.is_empty(),
            "--owner selects among links, so leave it out for a link"
        );
        let links = self.codes.iter().map(|code| (Some(code.as_str()), None));
        let subjects =
            Vec::from_iter(links.chain(self.tags.iter().map(|tag| (None, Some(tag.as_str())))));
        let request = async |code, tag| {
            let (path, mut query) = self.filters.request(api, "stats", code, tag).await?;
            query.extend([
                ("interval", Some(self.interval.clone())),
                ("compare", self.compare.then(|| "previous".into())),
                ("event", self.event.clone()),
                ("format", self.csv.then(|| "csv".into())),
            ]);
            anyhow::Ok((path, query))
        };
        if subjects.len() > 1 {
            ensure!(!self.csv, "--csv takes one link or one tag");
            let mut reports = Vec::new();
            for (code, tag) in subjects {
                let (path, query) = request(code, tag).await?;
                let mut report = api.get(&path, &query).await?;
                (report["link"], report["tag"]) = (code.into(), tag.into());
                reports.push(report);
            }
            return Ok(Some(json!({ "reports": reports })));
        }
        let (code, tag) = subjects.first().copied().unwrap_or_default();
        let (path, query) = request(code, tag).await?;
        match self.csv {
            true => api.print_file(&path, &query, "text/csv").await.map(|()| None),
            false => api.get(&path, &query).await.map(Some),
        }
    }

    pub fn draw(&self, answer: &Value) -> Result<()> {
        let read = |report| {
            StatsResponse::deserialize(report).context("the server's report cannot be read")
        };
        if let reports @ [_, ..] = tables::list(&answer["reports"]) {
            let name = |report: &Value| {
                report["link"]
                    .as_str()
                    .map_or_else(|| format!("tag {}", tables::text(&report["tag"])), str::to_owned)
            };
            let rows = reports.iter().map(|report| Ok((name(report), read(report)?)));
            return Ok(side_by_side(rows.collect::<Result<_>>()?)?);
        }
        let layout = Layout {
            width: Term::stdout().size_checked().map(|(_, columns)| columns.into()),
            interval: &self.interval,
            zone: &self.filters.tz,
            top: self.top.get(),
            with_links: self.codes.is_empty(),
        };
        Ok(output::line(read(answer)?.lines(&layout).join("\n"))?)
    }
}

fn side_by_side(reports: Vec<(String, StatsResponse)>) -> io::Result<()> {
    let header = ["NAME", "CLICKS", "VISITORS", "BOTS", "CONVERSIONS"].map(str::to_owned);
    let rows = reports.into_iter().map(|(name, report)| {
        let [clicks, visitors, bots] = report.figures();
        [name, clicks, visitors, bots, report.conversions.summary().unwrap_or("-".into())]
    });
    output::table([header].into_iter().chain(rows))
}

#[cfg(test)]
mod tests;
