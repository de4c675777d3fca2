//! Times a link's statistics in ClickHouse with a hundred million clicks, against ten million.

pub(super) mod filtered;

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use hopwell_testkit::engines::unique;

use super::{
    client,
    figures::Target,
    hopwell::{self, Hopwell},
    own_engines::{self, url},
    process::{SERVER_CORE, on_core, until_core_is_idle},
    results::compare_figures,
    stats::{days_ago, generate},
};
use crate::sample::{BUSIEST, KEY};

const CLICKS: [u32; 2] = [10_000_000, 100_000_000];
const ROUNDS: usize = 15;

pub async fn run(program: &Path, dir: &Path) -> Result<()> {
    let generator = hopwell::build(&["--package=xtask"])?;
    own_engines::with(&["clickhouse"], measure(&generator, program, dir)).await
}

async fn measure(generator: &Path, program: &Path, dir: &Path) -> Result<()> {
    let small = serve(generator, program, dir, CLICKS[0]).await?;
    let large = serve(generator, program, dir, CLICKS[1]).await?;
    until_core_is_idle().await?;
    for (server, clicks) in [&small, &large].into_iter().zip(CLICKS) {
        let (_, counted) = stats(server, "").await?;
        ensure!(
            (counted / f64::from(clicks) - 1.0).abs() < 0.01,
            "the report has {counted} clicks"
        );
    }
    println!("| ms | 100 million | 10 million | Ratio (range) | Target |\n|---|---|---|---|---|");
    // Both ends of this range cut through a UTC day that is full of clicks.
    let inner = format!("from={}&to={}&tz=Asia/Kathmandu", days_ago(27), days_ago(2));
    for (name, query) in [
        ("A link's report, 30 days in UTC", ""),
        ("The same by the hour", "interval=hour"),
        ("26 of those days in Kathmandu", &inner),
    ] {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            rounds.push((stats(&large, query).await?.0, stats(&small, query).await?.0));
        }
        compare_figures(name, rounds.into_iter(), Target::AtMost(2.0));
    }
    Ok(())
}

/// The clicks come by `hopwell admin copy`, and so through the same steps as a worker's.
async fn serve(generator: &Path, program: &Path, dir: &Path, clicks: u32) -> Result<Hopwell> {
    let (dir, database) = (dir.join(format!("for-{clicks}")), url("clickhouse", &unique("bench"))?);
    let shape = ["--days=29", "--links=1", "--batch=20000"];
    generate(generator, &dir.join("hopwell-data"), clicks, &shape)?;

    let (mut copy, began) = (on_core(SERVER_CORE, program), Instant::now());
    copy.args(["admin", "copy", "--to", database.as_str()]).current_dir(&dir);
    let copied = copy.output()?;
    ensure!(copied.status.success(), "{}", String::from_utf8_lossy(&copied.stderr));
    eprintln!("Copied {:.0} a second", f64::from(clicks) / began.elapsed().as_secs_f64());
    Hopwell::start(program, &dir, &[&format!("--analytics={database}")]).await
}

/// Returns the request's duration in milliseconds, and its count of clicks.
async fn stats(server: &Hopwell, query: &str) -> Result<(f64, f64)> {
    let request = client()?.get(format!("{}/api/v1/links/{BUSIEST}/stats?{query}", server.url));
    let began = Instant::now();
    let clicks = hopwell::clicks_in(&request.bearer_auth(KEY).send().await?.json().await?)?;
    Ok((began.elapsed().as_secs_f64() * 1e3, clicks as f64))
}
