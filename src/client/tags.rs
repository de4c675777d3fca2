//! `hopwell tags`.

use std::io;

use anyhow::Result;
use clap::{Args, Subcommand};
use hopwell_service::links::MAX_LINKS_COUNTED;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    all_pages,
    api::Api,
    args::{Connection, InWorkspace, in_workspace},
    names::in_path,
    tables,
};

#[derive(Args)]
pub struct Tags {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Rename a tag on all of its links; the name of another tag merges the two
    Rename { tag: String, name: String },
    /// Colour a tag gray, red, orange, yellow, green, teal, blue, purple or pink
    Color { tag: String, color: String },
    /// Take a tag off all of its links
    Remove { tag: String },
}

impl Tags {
    /// Applies the change, if there is one, and returns the list of tags.
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let owner = self.workspace.id(api).await?;
        let path = |tag: &str| in_workspace(&format!("tags/{}", in_path(tag)), owner.as_deref());
        match &self.change {
            None => {}
            Some(Change::Rename { tag, name }) => {
                drop(api.send(Method::PATCH, &path(tag), &json!({ "name": name })).await?)
            }
            Some(Change::Color { tag, color }) => {
                drop(api.send(Method::PATCH, &path(tag), &json!({ "color": color })).await?)
            }
            Some(Change::Remove { tag }) => api.delete(&path(tag)).await?,
        }
        all_pages(api, "tags", "tags", &[("owner", owner)], usize::MAX).await
    }
}

pub fn print(list: &Value) -> io::Result<()> {
    let mut tags = list["tags"].clone();
    for tag in tags.as_array_mut().into_iter().flatten() {
        if tag["links"] == MAX_LINKS_COUNTED {
            tag["links"] = json!(format!("{MAX_LINKS_COUNTED} or more"));
        }
    }
    tables::columns(&tags, [("TAG", "name"), ("COLOR", "color"), ("LINKS", "links")])
}
