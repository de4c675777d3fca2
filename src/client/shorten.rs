//! `hopwell shorten`.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    api::{Api, ApiProblem},
    args::{Connection, Fields},
    names::in_path,
    tables,
};
use crate::output;

#[derive(Args)]
pub struct Shorten {
    /// The address to shorten; with - or none, one from each line of standard input
    url: Option<String>,
    /// A code of your own choosing
    #[arg(long, requires = "url")]
    alias: Option<String>,
    /// Print the workspace's plain, active link to this address, if there is one
    #[arg(long)]
    reuse: bool,
    /// Your own id for the link; if a link has it already, that link is changed
    #[arg(long, value_name = "ID", requires = "url", conflicts_with = "reuse")]
    external_id: Option<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    pub connection: Connection,
}

impl Shorten {
    /// Returns the link, or `None` after printing those of standard input.
    pub async fn fetch(&self, api: &Api) -> Result<Option<Value>> {
        let own = [
            ("custom_alias", self.alias.as_deref().map(Value::from)),
            ("reuse", self.reuse.then_some(json!(true))),
        ];
        let Some(url) = self.url.as_deref().filter(|url| *url != "-") else {
            return self.shorten_lines(api, &own).await.map(|()| None);
        };
        let body = self.fields.body(api, None, Some(url), &own).await?;
        let (method, path) = match &self.external_id {
            Some(id) => (Method::PUT, format!("external-links/{}", in_path(id))),
            None => (Method::POST, "links".into()),
        };
        api.send(method, &path, &body).await.map(Some)
    }

    /// Prints one line for each line, so that the output can be pasted beside the input.
    async fn shorten_lines(&self, api: &Api, own: &[(&str, Option<Value>)]) -> Result<()> {
        ensure!(
            self.alias.is_none() && self.external_id.is_none(),
            "an alias or an external id is for one address, so give that in place of -"
        );
        ensure!(
            self.url.is_some() || !io::stdin().is_terminal(),
            "give an address, or pipe in one on each line"
        );
        // A password comes from the first line, so this runs before any address is read.
        let mut body = self.fields.body(api, None, None, own).await?;
        let with_utm = self.fields.utm.setter(api, body["owner_id"].as_str()).await?;
        let mut failures = 0;
        for (line, number) in io::stdin().lines().zip(1..) {
            let line = match line {
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    failures += 1;
                    eprintln!("line {number}: It is not UTF-8 text.");
                    String::new()
                }
                line => line.with_context(|| format!("cannot read line {number}"))?,
            };
            let url = line.trim_start_matches('\u{FEFF}').trim();
            if url.is_empty() {
                output::line("")?;
                continue;
            }
            body["long_url"] = with_utm(url).into();
            match create(api, &body).await? {
                Ok(link) if self.connection.json => output::line(link)?,
                Ok(link) => tables::made(&link)?,
                Err(problem) => {
                    failures += 1;
                    eprintln!("line {number}: {}", output::printable(&problem.to_string()));
                    output::line(if self.connection.json {
                        problem.0.to_string()
                    } else {
                        "".into()
                    })?;
                }
            }
        }
        if failures > 0 {
            bail!("{failures} of the lines could not be shortened");
        }
        Ok(())
    }
}

/// Waits out the rate limit. The inner error concerns only this address.
async fn create(api: &Api, body: &Value) -> Result<Result<Value, ApiProblem>> {
    loop {
        match api.send(Method::POST, "links", body).await.map_err(anyhow::Error::downcast) {
            Ok(link) => return Ok(Ok(link)),
            Err(Ok(ApiProblem(problem))) => match problem["code"].as_str() {
                Some("rate_limited") => sleep(Duration::from_secs(1)).await,
                Some("invalid_url" | "unsafe_url") => return Ok(Err(ApiProblem(problem))),
                _ => return Err(ApiProblem(problem).into()),
            },
            Err(Err(error)) => return Err(error),
        }
    }
}
