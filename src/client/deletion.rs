//! `hopwell delete`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use clap::Args;
use reqwest::Method;
use serde_json::{Value, json};

use super::{api::Api, args::OneLink};
use crate::output;

#[derive(Args)]
pub struct Delete {
    /// Move it to the bin, from where `hopwell restore` brings it back for 30 days
    #[arg(long)]
    bin: bool,
    /// Do not ask first, even on a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    pub link: OneLink,
}

impl Delete {
    pub async fn run(&self, api: &Api) -> Result<Value> {
        let path = api.link_path(&self.link.code, "").await?;
        if !self.bin && !self.yes && io::stdin().is_terminal() && io::stderr().is_terminal() {
            let code = output::printable(&self.link.code);
            eprint!(
                "Delete {code} for good, with its clicks and history? --bin can be undone. [y/N] "
            );
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was deleted");
        }
        api.answer(api.request(Method::DELETE, &path).query(&[("bin", self.bin.then_some(true))]))
            .await?;
        Ok(json!({ "deleted": self.link.code }))
    }

    pub fn print(&self) -> io::Result<()> {
        output::line(if self.bin { "Moved to the bin." } else { "Deleted." })
    }
}
