//! `hopwell campaigns`.

use std::io;

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::Api,
    args::{Connection, InWorkspace, moment},
    tables, utm,
};

#[derive(Args)]
pub struct Campaigns {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Action {
    /// Make one link with UTM parameters for each channel, or add channels to a campaign
    Create {
        /// The campaign's name, which becomes its links' tag
        name: String,
        /// Where all of its links lead
        url: String,
        /// Such as email,linkedin,print; `hopwell campaigns channels` lists them
        #[arg(long = "channel", value_name = "CHANNELS", value_delimiter = ',', required = true)]
        channels: Vec<String>,
        /// With spring, the aliases are spring-email and so on
        #[arg(long, value_name = "TEXT")]
        alias_prefix: Option<String>,
        /// One of the server's domains
        #[arg(long, value_name = "HOST")]
        domain: Option<String>,
        /// An RFC 3339 time, or a duration from now such as 30d
        #[arg(long, value_name = "WHEN")]
        expires: Option<String>,
        /// Where visitors go after the expiry
        #[arg(long, value_name = "URL")]
        fallback: Option<String>,
    },
    /// List the built-in channels, and the UTM templates that also serve as channels
    Channels,
}

impl Campaigns {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let Some(Action::Create { name, url, channels, alias_prefix, domain, expires, fallback }) =
            &self.action
        else {
            let all = api.get(&self.workspace.at(api, "campaigns").await?, &[]).await?;
            let wanted = if self.action.is_some() { "channels" } else { "campaigns" };
            return Ok(json!({ wanted: all[wanted] }));
        };
        let mut body = json!({
            "name": name, "long_url": url, "channels": channels, "alias_prefix": alias_prefix,
            "domain": domain, "fallback_url": fallback, "owner_id": self.workspace.id(api).await?,
        });
        if let Some(when) = expires {
            body["expires_at"] = moment("--expires", when)?;
        }
        api.send(Method::POST, "campaigns", &body).await
    }
}

pub fn print(answer: &Value) -> io::Result<()> {
    if let Some(links) = answer.get("links") {
        tables::columns(
            links,
            [("SHORT LINK", "short_url"), ("TITLE", "title"), ("DESTINATION", "long_url")],
        )
    } else if let Some(channels) = answer.get("channels") {
        utm::print(channels)
    } else {
        tables::columns(
            &answer["campaigns"],
            [("NAME", "name"), ("CREATED", "created_at"), ("DESTINATION", "long_url")],
        )
    }
}
