//! `hopwell try`.

use std::io;

use anyhow::Result;
use clap::Args;
use serde_json::Value;

use super::{
    api::Api,
    args::OneLink,
    tables::{list, text},
};
use crate::output;

#[derive(Args)]
pub struct Try {
    /// A two-letter code, such as DE
    #[arg(long)]
    country: Option<String>,
    /// Such as ios, android or windows
    #[arg(long)]
    os: Option<String>,
    /// desktop, mobile, tablet or other
    #[arg(long)]
    device: Option<String>,
    /// Such as de or pt-BR
    #[arg(long)]
    language: Option<String>,
    #[command(flatten)]
    pub link: OneLink,
}

impl Try {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let visitor = [
            ("country", &self.country),
            ("os", &self.os),
            ("device", &self.device),
            ("language", &self.language),
        ];
        api.get(
            &api.link_path(&self.link.code, "/try").await?,
            &visitor.map(|(name, value)| (name, value.clone())),
        )
        .await
    }
}

pub fn print(trial: &Value) -> io::Result<()> {
    output::line(output::printable(&text(&trial["reason"])))?;
    output::table(list(&trial["destinations"]).iter().map(|one| {
        [
            format!("{:.0}%", 100.0 * one["probability"].as_f64().unwrap_or_default()),
            text(&one["long_url"]),
        ]
    }))
}
