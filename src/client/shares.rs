//! `hopwell shares`.

use std::io;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::Api,
    args::{Connection, InWorkspace, moment},
    controls::password,
    names::in_path,
    tables,
};
use crate::output;

#[derive(Args)]
pub struct Shares {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Share the report on a link or a tag, and print its address
    #[command(group(ArgGroup::new("subject").required(true).args(["code", "tag"])))]
    Create {
        /// A short code, an alias, or the whole short link
        code: Option<String>,
        /// Share the links with this tag
        #[arg(long)]
        tag: Option<String>,
        /// What readers must enter; - reads it from standard input
        #[arg(long)]
        password: Option<String>,
        /// An RFC 3339 time, or a duration from now, such as 30d
        #[arg(long, value_name = "WHEN")]
        expires: Option<String>,
    },
    /// End a shared report, by the id that the list shows
    Revoke { id: String },
}

impl Shares {
    /// Returns the new shared report, or else the list.
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        match &self.change {
            None => {}
            Some(Change::Create { code, tag, password: typed, expires }) => {
                let link = match code {
                    Some(code) => api.get(&api.link_path(code, "").await?, &[]).await?,
                    None => Value::Null,
                };
                let body = json!({
                    "short_code": link["short_code"], "domain": link["domain"], "tag": tag,
                    "owner_id": self.workspace.id(api).await?,
                    "password": typed.as_deref().map(password).transpose()?,
                    "expires_at": expires.as_deref().map(|text| moment("--expires", text)).transpose()?,
                });
                return api.send(Method::POST, "shares?", &body).await;
            }
            Some(Change::Revoke { id }) => api.delete(&format!("shares/{}", in_path(id))).await?,
        }
        api.get(&self.workspace.at(api, "shares").await?, &[]).await
    }

    pub fn print(&self, answer: &Value) -> io::Result<()> {
        if matches!(self.change, Some(Change::Create { .. })) {
            return output::line(output::printable(&tables::text(&answer["url"])));
        }
        let columns = [
            ("ID", "id"),
            ("LINK", "short_code"),
            ("TAG", "tag"),
            ("PASSWORD", "has_password"),
            ("EXPIRES", "expires_at"),
            ("URL", "url"),
        ];
        tables::columns(&answer["shares"], columns)
    }
}
