//! `hopwell clicks`.

use std::{collections::HashMap, num::NonZeroUsize, time::Duration};

use anyhow::Result;
use clap::Args;
use hopwell_core::{calendar, time};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;

use super::{
    all_pages,
    api::Api,
    args::Connection,
    click_filters::{ClickFilters, Query},
    tables,
};
use crate::output;

const POLL_EVERY: Duration = Duration::from_secs(2);
/// A click can be stored later than one that followed it, so each poll looks this far back.
const OVERLAP: Duration = Duration::from_secs(120);
const MAX_PER_POLL: usize = 10_000;
const COLUMNS: [&str; 8] =
    ["at", "short_code", "country", "city", "referrer", "device", "browser", "source"];

#[derive(Args)]
pub struct Clicks {
    /// A short code, an alias, or the whole short link; without it, all of your links
    #[arg(conflicts_with_all = ["tag", "owner"])]
    code: Option<String>,
    /// Only your links with this tag
    #[arg(long)]
    tag: Option<String>,
    #[command(flatten)]
    filters: ClickFilters,
    /// How many to list
    #[arg(long, default_value = "20", value_name = "N")]
    limit: NonZeroUsize,
    /// List all of them
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Print each new click on a line, until you stop it
    #[arg(long, conflicts_with_all = ["limit", "all", "from", "to"])]
    follow: bool,
    #[command(flatten)]
    pub connection: Connection,
}

impl Clicks {
    /// Returns the answer to print. With `--follow` it prints by itself, and ends only on an error.
    pub async fn fetch(&self, api: &Api) -> Result<Option<Value>> {
        let (path, query) =
            self.filters.request(api, "clicks", self.code.as_deref(), self.tag.as_deref()).await?;
        if self.follow {
            return self.keep_printing(api, &path, query).await.map(|()| None);
        }
        let wanted = if self.all { usize::MAX } else { self.limit.get() };
        all_pages(api, &path, "clicks", &query, wanted).await.map(Some)
    }

    pub fn print(&self, answer: &Value) -> Result<()> {
        let zone = calendar::time_zone(&self.filters.tz)?;
        let header = COLUMNS.map(|name| name.trim_start_matches("short_").to_uppercase());
        let rows = tables::list(&answer["clicks"]).iter().map(|click| cells(click, &zone));
        Ok(output::table([header].into_iter().chain(rows))?)
    }

    /// A click has no id, so a click is new if there are more like it than at the last poll.
    async fn keep_printing(&self, api: &Api, path: &str, query: Query) -> Result<()> {
        let (zone, mut seen) =
            (calendar::time_zone(&self.filters.tz)?, None::<HashMap<String, usize>>);
        let newest = all_pages(api, path, "clicks", &query, 1).await?;
        let mut latest = time_of(&newest["clicks"][0]);
        loop {
            let from = latest.map(|latest| time::before(latest, OVERLAP).to_string());
            let page = all_pages(
                api,
                path,
                "clicks",
                &[&query[..], &[("from", from)]].concat(),
                MAX_PER_POLL,
            )
            .await?;
            let mut counts = HashMap::<String, usize>::new();
            for click in tables::list(&page["clicks"]).iter().rev() {
                let json = click.to_string();
                let count = counts.entry(json.clone()).or_default();
                *count += 1;
                if seen.as_ref().is_some_and(|seen| *count > seen.get(&json).copied().unwrap_or(0))
                {
                    output::line(if self.connection.json {
                        json
                    } else {
                        output::printable(&cells(click, &zone).join("  "))
                    })?;
                }
            }
            if page["next_cursor"].is_string() {
                eprintln!(
                    "Clicks are coming too fast to follow, and some are left out. Add a --filter."
                );
            }
            (seen, latest) = (Some(counts), time_of(&page["clicks"][0]).or(latest));
            tokio::time::sleep(POLL_EVERY).await;
        }
    }
}

fn time_of(click: &Value) -> Option<Timestamp> {
    click["at"].as_str()?.parse().ok()
}

fn cells(click: &Value, zone: &TimeZone) -> [String; COLUMNS.len()] {
    COLUMNS.map(|name| match (name, time_of(click)) {
        ("at", Some(at)) => zone.to_datetime(at).strftime("%F %R").to_string(),
        ("device", _) if click["is_bot"] == true => "bot".into(),
        _ if click[name] == "unknown" => "-".into(),
        _ => tables::text(&click[name]),
    })
}
