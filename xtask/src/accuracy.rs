//! `cargo xtask accuracy`: checks bot detection and geolocation against public test data.

mod agents;
mod geolocation;

use std::path::PathBuf;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Options {
    /// Holds the files that docs/reference/bot-detection.md lists
    dir: PathBuf,
}

pub fn run(Options { dir }: Options) -> Result<()> {
    let agents_pass = agents::measure(&dir)?;
    geolocation::check(&dir)?;
    ensure!(agents_pass, "the classifier misses a target");
    Ok(())
}
