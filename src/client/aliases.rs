//! `hopwell alias`.

use anyhow::Result;
use clap::Args;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value, json};

use super::{api::Api, args::OneLink};

#[derive(Args)]
pub struct Alias {
    #[command(flatten)]
    pub link: OneLink,
    /// The further alias
    alias: String,
    /// Remove it instead; it then answers 410, and only this link can have it again
    #[arg(long)]
    remove: bool,
}

impl Alias {
    /// Returns the link as it now is.
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let path = async |rest: &str| api.link_path(&self.link.code, rest).await;
        if !self.remove {
            return api
                .send(Method::POST, &path("/aliases").await?, &json!({ "alias": self.alias }))
                .await;
        }
        let alias = utf8_percent_encode(&self.alias, NON_ALPHANUMERIC);
        api.delete(&path(&format!("/aliases/{alias}")).await?).await?;
        api.get(&path("").await?, &[]).await
    }
}
