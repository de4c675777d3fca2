//! The engines that a benchmark starts. A user's own server is never put under load.

use std::fs;

use anyhow::Result;
use hopwell_testkit::engines::url_file;
use reqwest::Url;

use super::process::{BOTH_CORES, LOAD_CORE, stay_on};
use crate::engines;

/// Runs the engines off the node's core, because in production they are on other machines.
pub async fn with(names: &[&str], work: impl Future<Output = Result<()>>) -> Result<()> {
    stay_on(LOAD_CORE)?;
    let mut started = Vec::new();
    let measured = match engines::up(names, &mut started) {
        Ok(()) => work.await,
        failed => failed,
    };
    measured.and(engines::down(&started)).and(stay_on(BOTH_CORES))
}

pub fn url(engine: &str, path: &str) -> Result<Url> {
    let mut url: Url = fs::read_to_string(url_file(engine))?.trim().parse()?;
    url.set_path(path);
    Ok(url)
}
