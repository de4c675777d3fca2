//! The flags for UTM parameters, and `hopwell utm-templates`.

use std::io;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use hopwell_core::{Tags, Utm};
use reqwest::Method;
use serde_json::{Map, Value};

use super::{
    api::Api,
    args::{Connection, InWorkspace, in_workspace},
    names::in_path,
    tables::{list, text},
};
use crate::output;

/// The names of [`Utm::NAMES`] in a template.
const PARTS: [&str; 5] = ["source", "medium", "campaign", "term", "content"];

#[derive(Args)]
#[command(next_help_heading = "UTM parameters")]
pub struct UtmValues {
    /// Sets utm_source in the destination; an empty one removes it, as with the others
    #[arg(long, value_name = "TEXT")]
    utm_source: Option<String>,
    /// Sets utm_medium
    #[arg(long, value_name = "TEXT")]
    utm_medium: Option<String>,
    /// Sets utm_campaign
    #[arg(long, value_name = "TEXT")]
    utm_campaign: Option<String>,
    /// Sets utm_term
    #[arg(long, value_name = "TEXT")]
    utm_term: Option<String>,
    /// Sets utm_content
    #[arg(long, value_name = "TEXT")]
    utm_content: Option<String>,
}

impl UtmValues {
    fn all(&self) -> [Option<&str>; 5] {
        [&self.utm_source, &self.utm_medium, &self.utm_campaign, &self.utm_term, &self.utm_content]
            .map(Option::as_deref)
    }
}

#[derive(Args)]
pub struct UtmArgs {
    #[command(flatten)]
    values: UtmValues,
    /// Sets the parameters of one of the workspace's UTM templates
    #[arg(long, value_name = "NAME")]
    utm_template: Option<String>,
}

impl UtmArgs {
    pub fn is_given(&self) -> bool {
        self.utm_template.is_some() || self.values.all().iter().any(Option::is_some)
    }

    /// Looks the template up, and returns the function that sets the parameters in an address.
    pub async fn setter(
        &self,
        api: &Api,
        owner: Option<&str>,
    ) -> Result<impl Fn(&str) -> String + use<>> {
        let mut template = Value::Null;
        if let Some(name) = &self.utm_template {
            let all = api.get(&in_workspace("utm-templates", owner), &[]).await?;
            let named = list(&all["templates"])
                .iter()
                .find(|one| Tags::fold(&text(&one["name"])) == Tags::fold(name));
            let missing =
                || format!("there is no template {name:?}; `hopwell utm-templates` lists them");
            template = named.with_context(missing)?["utm"].clone();
        }
        let flags = self.values.all();
        let given: [_; 5] =
            std::array::from_fn(|at| flags[at].or(template[PARTS[at]].as_str()).map(str::to_owned));
        Ok(move |url: &str| {
            let before = Utm::of(url);
            let value = |at: usize| given[at].as_ref().unwrap_or(&before.0[at]).clone();
            Utm(std::array::from_fn(value)).changes_applied(&before, url)
        })
    }
}

#[derive(Args)]
pub struct Templates {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Save a template, or replace the one of this name
    Save {
        name: String,
        #[command(flatten)]
        values: UtmValues,
    },
    /// Delete a template
    Delete { name: String },
}

impl Templates {
    /// Applies the change, if there is one, and returns the list of templates.
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let path = async |name: &str| {
            self.workspace.at(api, &format!("utm-templates/{}", in_path(name))).await
        };
        match &self.change {
            None => {}
            Some(Change::Save { name, values }) => {
                let body = PARTS
                    .into_iter()
                    .zip(values.all())
                    .map(|(part, value)| (part.into(), value.into()));
                api.send(Method::PUT, &path(name).await?, &Map::from_iter(body).into()).await?;
            }
            Some(Change::Delete { name }) => api.delete(&path(name).await?).await?,
        }
        api.get(&self.workspace.at(api, "utm-templates").await?, &[]).await
    }
}

/// Prints templates or channels.
pub fn print(templates: &Value) -> io::Result<()> {
    let header = ["NAME", "SOURCE", "MEDIUM", "CAMPAIGN", "TERM", "CONTENT"].map(str::to_owned);
    let row = |one: &Value| {
        std::array::from_fn(|at| {
            text(if at == 0 { &one["name"] } else { &one["utm"][PARTS[at - 1]] })
        })
    };
    output::table([header].into_iter().chain(list(templates).iter().map(row)))
}
