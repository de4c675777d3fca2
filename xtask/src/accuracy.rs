//! `cargo xtask accuracy`: the classifier and the reader of places against others' test data.

mod agents;
mod places;

use std::path::PathBuf;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Options {
    /// Holds the files that docs/reference/bot-detection.md lists
    dir: PathBuf,
}

pub fn run(Options { dir }: Options) -> Result<()> {
    let agents_pass = agents::measure(&dir)?;
    places::check(&dir)?;
    ensure!(agents_pass, "the classifier misses a target");
    Ok(())
}
