//! Smoke-tests redirects and the dashboard, with a packaged program in an empty directory.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};

use crate::{
    engines::tool,
    hopwell::{Hopwell, client},
    process::free_address,
    sample::KEY,
};

const DESTINATION: &str = "https://example.com/menu";

pub async fn run(program: &Path) -> Result<()> {
    let (dir, mut serve) = (tempfile::tempdir()?, Command::new(program));
    serve.current_dir(&dir);
    let server = Hopwell::serve(serve, free_address()?, &[]).await?;
    server.until_ready().await?;
    let mut shorten = Command::new(program);
    shorten.env_clear().env("HOPWELL_SERVER", &server.url).env("HOPWELL_KEY", KEY);
    let link = tool::run(shorten.args(["shorten", DESTINATION]))?;
    let visit = client()?.get(link.trim()).send().await?;
    ensure!(visit.headers().get("location").is_some_and(|to| to == DESTINATION), "no redirect");

    let get = async |path: &str| {
        let answer = client()?.get(format!("{}{path}", server.url)).send().await?;
        anyhow::Ok(answer.error_for_status()?.text().await?)
    };
    let page = get("/-/sign-in").await?;
    let style = page.split('"').find(|text| text.starts_with("/-/") && text.contains(".css"));
    ensure!(get(style.context("the dashboard has no style")?).await?.contains('{'), "no style");
    Ok(())
}
