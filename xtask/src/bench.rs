//! Hopwell against nginx and against itself, in alternating runs on one machine.
//! docs/benchmarks.md has the method.

mod clickhouse;
mod figures;
mod import;
mod nginx;
mod own_engines;
mod reports;
mod results;
mod safety;
mod stores;
mod streaming;
mod wrk;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use nginx::Nginx;
use results::{Pair, Results, Run};
use wrk::Load;

use crate::{
    audience::Audience,
    hopwell::{self, Hopwell, Link, client},
    process,
    sample::KEY,
};

const WARM_UP_SECONDS: u64 = 5;
/// Creating has no slow cycle for a run to span, and a long run would only fill the disk.
const CREATE_SECONDS: u64 = 10;
const SETTLE: Duration = Duration::from_secs(2);
const ALL_ANALYTICS: [&str; 2] = ["--geoip=places.mmdb", "--trusted-proxies=127.0.0.1"];
const CLICKS_STORED: &str = "hopwell_clicks_stored_total";
const LINKS_CREATED: &str = "hopwell_links_created_total";

#[derive(Args)]
pub struct Options {
    /// Run one part only
    part: Option<Part>,
    /// How many links to serve
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
    links: u32,
    /// How many pairs of runs to take the median of
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(3..))]
    pairs: u32,
    /// How long each run of redirects lasts. The default spans two folds of the click journal
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=600))]
    seconds: u64,
    /// Another build, to be the peer in the part on safety
    #[arg(long, value_name = "PROGRAM")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Clickhouse,
    Import,
    Redirects,
    Reports,
    Safety,
    Stores,
    Streaming,
}

pub async fn run(options: Options) -> Result<()> {
    let program = hopwell::build("hopwell", "cluster")?;
    // Beside the build, because the system's temporary directory may be in memory.
    let scratch = tempfile::tempdir_in(program.parent().unwrap_or(&program))?;
    let is_wanted = |part| options.part.is_none_or(|only| only == part);
    if is_wanted(Part::Redirects) {
        against_nginx(&options, &program, scratch.path()).await?;
    }
    if is_wanted(Part::Safety) {
        safety::run(&options, &program, scratch.path()).await?;
    }
    if is_wanted(Part::Import) {
        import::run(&options, &program, scratch.path()).await?;
    }
    if is_wanted(Part::Reports) {
        reports::run(&program, scratch.path()).await?;
    }
    if is_wanted(Part::Stores) {
        stores::run(&options, &program, scratch.path()).await?;
    }
    if is_wanted(Part::Streaming) {
        streaming::run(&options, &program, scratch.path()).await?;
    }
    if is_wanted(Part::Clickhouse) {
        clickhouse::run(&program, scratch.path()).await?;
    }
    Ok(())
}

async fn against_nginx(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let audience = Audience::new();
    fs::write(dir.join("places.mmdb"), audience.database())?;
    eprintln!("Creating {} links", options.links);
    let empty = Hopwell::start(program, dir, &[]).await?;
    tokio::time::sleep(SETTLE).await;
    let idle_empty_bytes = empty.process.resident_bytes()?;
    let links = empty.create_links(options.links).await?;
    drop(empty);
    let hopwell = Hopwell::start(program, dir, &ALL_ANALYTICS).await?;
    tokio::time::sleep(SETTLE).await;
    let idle_bytes = hopwell.process.resident_bytes()?.max(idle_empty_bytes);

    let nginx = Nginx::start(dir, &links).await?;
    for url in [&nginx.url, &hopwell.url] {
        check_redirects(url, &links).await?;
    }
    let redirects = Load::redirects(dir, &links, &audience)?;
    redirects.run(&nginx.url, WARM_UP_SECONDS)?;
    redirects.run(&hopwell.url, WARM_UP_SECONDS)?;
    hopwell.drain().await?;

    let alternate = async |name: &str, load: &Load, seconds: u64, counter: &str| {
        let mut pairs = Vec::new();
        for number in 1..=options.pairs {
            eprintln!("{name}, pair {number} of {}", options.pairs);
            pairs.push(Pair {
                peer: measure_nginx(&nginx, &redirects, seconds)?,
                hopwell: measure(&hopwell, load, seconds, counter).await?,
            });
        }
        anyhow::Ok(pairs)
    };
    let creates = Load::creates(dir, KEY)?;
    let results = Results {
        redirects: alternate("Redirects", &redirects, options.seconds, CLICKS_STORED).await?,
        creates: alternate("Creates", &creates, CREATE_SECONDS, LINKS_CREATED).await?,
        idle_bytes,
        peak_bytes: hopwell.process.peak_resident_bytes()?,
    };
    results.print();
    hopwell.check_analytics().await.map(drop)
}

fn measure_nginx(nginx: &Nginx, load: &Load, seconds: u64) -> Result<Run> {
    let before = nginx.process.cpu_time()?;
    let traffic = load.run(&nginx.url, seconds)?;
    let cpu = nginx.process.cpu_time()? - before;
    nginx.discard_log()?;
    Ok(Run { traffic, cpu })
}

/// Checks that `counter` has counted every request.
async fn measure(hopwell: &Hopwell, load: &Load, seconds: u64, counter: &str) -> Result<Run> {
    let (count_before, cpu_before) = (hopwell.metric(counter).await?, hopwell.process.cpu_time()?);
    let traffic = load.run(&hopwell.url, seconds)?;
    hopwell.drain().await?;
    let cpu = hopwell.process.cpu_time()? - cpu_before;
    let count = hopwell.metric(counter).await? - count_before;
    ensure!(
        count >= traffic.requests,
        "{counter} rose by {count} for {} requests",
        traffic.requests
    );
    Ok(Run { traffic, cpu })
}

/// wrk counts errors but does not look at a `Location`, so a sample is checked here.
async fn check_redirects(url: &str, links: &[Link]) -> Result<()> {
    let client = client()?;
    for link in links.iter().step_by(links.len().div_ceil(100)) {
        let answer = client.head(format!("{url}/{}", link.code)).send().await?;
        let leads_there =
            answer.headers().get("location").is_some_and(|to| *to == link.destination);
        ensure!(answer.status() == 302 && leads_there, "{url} got /{} wrong", link.code);
    }
    Ok(())
}
