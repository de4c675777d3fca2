//! The commands that are clients of the API.

mod api;
mod args;
mod stats;
mod tables;

use anyhow::{Result, ensure};
use api::Api;
use args::{Connection, Edit, Links, OneLink, Shorten};
use clap::Subcommand;
use reqwest::Method;
use serde_json::{Value, json};
use stats::Stats;

use crate::output;

const LARGEST_PAGE: usize = 1_000;

#[derive(Subcommand)]
pub enum Command {
    /// Make a short link, and print it
    Shorten(Shorten),
    /// List links, newest first
    Links(Links),
    /// Show one link
    Show(OneLink),
    /// Change, pause or resume a link
    Edit(Edit),
    /// Show who changed a link, and how
    History(OneLink),
    /// Delete a link for good; its code is never used again
    Delete(OneLink),
    /// Draw the clicks on one link, on a tag, or on all of your links
    Stats(Stats),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        let connection = self.connection();
        let api = Api::new(connection)?;
        if let Self::Stats(stats @ Stats { csv: true, .. }) = &self {
            return stats.print_csv(&api).await;
        }
        let answer = self.ask(&api).await;
        if connection.json {
            let problem =
                answer.as_ref().err().and_then(|error| error.downcast_ref::<api::Refusal>());
            if let Some(document) = answer.as_ref().ok().or(problem.map(|refusal| &refusal.0)) {
                output::line(format_args!("{document:#}"))?;
            }
            return answer.map(drop);
        }
        let answer = answer?;
        Ok(match self {
            Self::Shorten(_) => tables::made(&answer),
            Self::Links(_) => tables::links(&answer),
            Self::Show(_) | Self::Edit(_) => tables::link(&answer),
            Self::History(_) => tables::history(&answer),
            Self::Delete(_) => output::line("Deleted."),
            Self::Stats(stats) => return stats.draw(&answer),
        }?)
    }

    fn connection(&self) -> &Connection {
        match self {
            Self::Shorten(Shorten { connection, .. })
            | Self::Links(Links { connection, .. })
            | Self::Stats(Stats { connection, .. }) => connection,
            Self::Show(link)
            | Self::History(link)
            | Self::Delete(link)
            | Self::Edit(Edit { link, .. }) => &link.connection,
        }
    }

    async fn ask(&self, api: &Api) -> Result<Value> {
        match self {
            Self::Shorten(shorten) => {
                let body = shorten.body()?;
                let link = api.send(Method::POST, "links", &body).await?;
                // A create cannot opt out of the server's default lifetime, but an edit can.
                if body.get("expires_at") == Some(&Value::Null) && !link["expires_at"].is_null() {
                    let path = api.link_path(&tables::text(&link["short_code"])).await?;
                    return api.send(Method::PATCH, &path, &json!({ "expires_at": null })).await;
                }
                Ok(link)
            }
            Self::Links(links) => {
                let wanted = if links.all { usize::MAX } else { links.limit.get() };
                all_pages(api, "links", "links", &links.filters(), wanted).await
            }
            Self::Show(link) => api.get(&api.link_path(&link.code).await?, &[]).await,
            Self::Edit(edit) => {
                let body = edit.body()?;
                ensure!(body != json!({}), "say what to change; `hopwell edit --help` shows how");
                api.send(Method::PATCH, &api.link_path(&edit.link.code).await?, &body).await
            }
            Self::History(link) => {
                let path = format!("{}/history", api.link_path(&link.code).await?);
                all_pages(api, &path, "changes", &[], usize::MAX).await
            }
            Self::Delete(link) => {
                api.delete(&api.link_path(&link.code).await?).await?;
                Ok(json!({ "deleted": link.code }))
            }
            Self::Stats(stats) => stats.ask(api).await,
        }
    }
}

/// Follows cursors until it has `wanted` items, and gives them as one page.
async fn all_pages(
    api: &Api,
    path: &str,
    field: &str,
    filters: &[(&str, Option<String>)],
    wanted: usize,
) -> Result<Value> {
    let (mut items, mut cursor) = (Vec::new(), None);
    loop {
        let limit = (wanted - items.len()).min(LARGEST_PAGE).to_string();
        let query = [filters, &[("limit", Some(limit)), ("cursor", cursor)]].concat();
        let mut page = api.get(path, &query).await?;
        items.append(page[field].as_array_mut().unwrap_or(&mut Vec::new()));
        cursor = page["next_cursor"].as_str().map(str::to_owned);
        if cursor.is_none() || items.len() >= wanted {
            return Ok(json!({ field: items, "next_cursor": cursor }));
        }
    }
}
