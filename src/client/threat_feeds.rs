//! `hopwell feeds`.

use std::io;

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::Api,
    args::Connection,
    tables::{self, text},
};
use crate::output;

#[derive(Args)]
pub struct Feeds {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Release the links that a feed has quarantined and no longer lists
    Release {
        /// As `hopwell feeds` names it
        feed: String,
        /// Also release the links that it still lists
        #[arg(long)]
        even_if_listed: bool,
    },
}

impl Feeds {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let Some(Change::Release { feed, even_if_listed }) = &self.change else {
            let mut list = api.get("blocklist", &[("limit", Some("1".into()))]).await?;
            return Ok(json!({ "feeds": list["feeds"].take() }));
        };
        let body = json!({ "feed": feed, "even_if_listed": even_if_listed });
        api.send(Method::POST, "blocklist/release", &body).await
    }
}

pub fn print(answer: &Value) -> io::Result<()> {
    if let Some(count) = answer["released"].as_u64() {
        let links = if count == 1 { "link" } else { "links" };
        return output::line(format_args!("Released {count} {links}."));
    }
    let feeds = tables::list(&answer["feeds"]);
    if feeds.is_empty() {
        return output::line("There are no feeds. The server's blocklist setting names them.");
    }
    let header =
        ["FEED", "ENTRIES", "SKIPPED", "FIRST SKIPPED LINES", "FAILURE"].map(str::to_owned);
    let fields = ["name", "entries", "skipped", "skipped_lines", "failure"];
    let rows = feeds.iter().map(|feed| fields.map(|field| text(&feed[field])));
    output::table([header].into_iter().chain(rows))
}
