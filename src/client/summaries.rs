//! `hopwell summaries`.

use std::io;

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::Api,
    args::{Connection, InWorkspace},
    tables,
};

#[derive(Args)]
pub struct Summaries {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Get a workspace's summary on Mondays at 08:00
    Start {
        /// The time zone of the week and of the hour, such as Europe/Berlin
        #[arg(long, env = "HOPWELL_TZ", default_value = "UTC", value_name = "ZONE")]
        tz: String,
    },
    /// Stop a workspace's summary
    Stop,
}

impl Summaries {
    /// Applies the change, if there is one, and returns the list.
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let path = self.workspace.at(api, "summaries").await?;
        match &self.change {
            None => {}
            Some(Change::Start { tz }) => {
                drop(api.send(Method::PUT, &path, &json!({ "tz": tz })).await?)
            }
            Some(Change::Stop) => api.delete(&path).await?,
        }
        api.get("summaries", &[]).await
    }
}

pub fn print(list: &Value) -> io::Result<()> {
    tables::columns(&list["summaries"], [("WORKSPACE", "owner_id"), ("TIME ZONE", "tz")])
}
