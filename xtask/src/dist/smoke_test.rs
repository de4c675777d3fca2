//! Smoke-tests redirects and the dashboard, with a packaged program or image and no data.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::VERSION;
use crate::{
    engines::tool,
    hopwell::{Hopwell, client},
    process::{Process, free_address},
    sample::KEY,
};

const DESTINATION: &str = "https://example.com/menu";

pub async fn program(program: &Path) -> Result<()> {
    let (dir, mut serve) = (tempfile::tempdir()?, Command::new(program));
    serve.current_dir(&dir);
    visit(&Hopwell::serve(serve, free_address()?, &[]).await?, program).await
}

/// Takes root, which keeps the files' owners and can become the image's user.
pub async fn image(archive: &Path, client: &Path) -> Result<()> {
    let dir = tempfile::tempdir()?;
    tool::run(Command::new("tar").arg("-xf").arg(archive).current_dir(&dir))?;
    let as_root = |args: &[&str]| tool::run(tool::env_as_root().args(args).current_dir(&dir));
    as_root(&["umoci", "unpack", &format!("--image=.:{VERSION}"), "bundle"])?;
    as_root(&["chmod", "755", "bundle"])?;
    let tried = run_bundle(&dir.path().join("bundle"), client).await;
    as_root(&["rm", "-r", "bundle"]).and(tried)
}

/// Runs the entry point with the root directory, user and variables that a container would have.
async fn run_bundle(bundle: &Path, client: &Path) -> Result<()> {
    let config: Value = serde_json::from_slice(&fs::read(bundle.join("config.json"))?)?;
    let (process, address) = (&config["process"], free_address()?);
    let texts = |name: &str| process[name].as_array().into_iter().flatten().flat_map(Value::as_str);
    let (user, group) = (&process["user"]["uid"], &process["user"]["gid"]);
    ensure!(*user != 0, "it runs as root");
    let mut run = tool::env_as_root();
    run.arg("--ignore-environment").args(texts("env"));
    run.args([format!("HOPWELL_LISTEN={address}"), format!("HOPWELL_ADMIN_KEY={KEY}")]);
    run.args(["HOPWELL_LOG_LEVEL=warn", "/usr/sbin/chroot", "--groups="]);
    run.arg(format!("--userspec={user}:{group}")).arg(bundle.join("rootfs")).args(texts("args"));
    let process = Process::start(&mut run, address).await?;
    let server = Hopwell { process, address, url: format!("http://{address}") };
    let visited = visit(&server, client).await;
    server.process.stop().and(visited)
}

async fn visit(server: &Hopwell, program: &Path) -> Result<()> {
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
