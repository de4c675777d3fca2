//! A node with ten million links against one with a million.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};

use super::{
    ALL_ANALYTICS, CLICKS_STORED, Options, check_redirects,
    figures::Target::{self, AtMost},
    measure,
    results::{Pair, Run, compare, compare_figures, judge},
    wrk::Load,
};
use crate::{
    audience::Audience,
    hopwell::{Hopwell, client},
    process::BOTH_CORES,
    sample::KEY,
};

const LINKS: [u32; 2] = [1_000_000, 10_000_000];
/// The default of `cache_size`.
const CACHE_MEGABYTES: f64 = 128.0;
const LIST_ROUNDS: usize = 31;

struct Sample {
    dir: PathBuf,
    load: Load,
    bytes_per_link: f64,
}

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let dir = options.samples.as_deref().unwrap_or(dir);
    let small = Sample::make(program, dir, LINKS[0]).await?;
    let large = Sample::make(program, dir, LINKS[1]).await?;
    let (with_small, with_large) =
        (small.serve(program, &[]).await?, large.serve(program, &[]).await?);
    let mut pairs = Vec::new();
    // The first pair warms the caches.
    for _ in 0..=options.pairs {
        pairs.push(Pair {
            peer: measure(&with_small, &small.load, options.seconds, CLICKS_STORED).await?,
            hopwell: measure(&with_large, &large.load, options.seconds, CLICKS_STORED).await?,
        });
    }
    println!("| | 10 million | 1 million | Ratio (range) | Target |\n|---|---|---|---|---|");
    compare("CPU per redirect, µs", &pairs[1..], Run::cpu_microseconds, AtMost(1.25));
    let row = |name, large: f64, small: f64| {
        compare_figures(name, [(large, small)].into_iter(), Target::None);
    };
    let hits = (percent_of_hits(&with_large).await?, percent_of_hits(&with_small).await?);
    row("Answered from the cache, %", hits.0, hits.1);
    let peak = |server: &Hopwell| anyhow::Ok(server.process.peak_resident_bytes()? as f64 / 1e6);
    let peak_with_cache = peak(&with_large)?;
    row("Resident memory, peak, MB", peak_with_cache, peak(&with_small)?);
    for (name, query) in
        [("A page of links, ms", ""), ("A page of the most clicked, ms", "sort=clicks")]
    {
        let mut rounds = Vec::new();
        for _ in 0..LIST_ROUNDS {
            rounds.push((list(&with_large, query).await?, list(&with_small, query).await?));
        }
        compare_figures(name, rounds.into_iter(), AtMost(2.0));
    }
    drop((with_small, with_large));

    let starts = (large.start_seconds(program).await?, small.start_seconds(program).await?);
    row("From a kill to ready, s", starts.0, starts.1);
    judge("The same by itself", starts.0, 2, AtMost(2.0));
    let without_cache = large.serve(program, &["--cache-size=1MB"]).await?;
    measure(&without_cache, &large.load, options.seconds, CLICKS_STORED).await?;
    let cost = peak_with_cache - peak(&without_cache)?;
    judge("Memory that the cache adds, MB", cost, 0, AtMost(CACHE_MEGABYTES));
    row("Disk per link, bytes", large.bytes_per_link, small.bytes_per_link);
    Ok(())
}

impl Sample {
    async fn make(program: &Path, dir: &Path, count: u32) -> Result<Self> {
        let dir = dir.join(format!("{count}-links"));
        let load = match Load::earlier_redirects(&dir) {
            Some(load) => load,
            None => Self::create_links(program, &dir, count).await?,
        };
        for file in ["clicks.db", "clicks.db-wal"] {
            File::create(dir.join("hopwell-data").join(file))?;
        }
        let bytes = fs::metadata(dir.join("hopwell-data/hopwell.db"))?.len();
        Ok(Self { dir, load, bytes_per_link: bytes as f64 / f64::from(count) })
    }

    async fn create_links(program: &Path, dir: &Path, count: u32) -> Result<Load> {
        eprintln!("Creating {count} links");
        let audience = Audience::new();
        fs::create_dir_all(dir)?;
        fs::write(dir.join("places.mmdb"), audience.database())?;
        let server = Hopwell::start_on(BOTH_CORES, program, dir, &[]).await?;
        let links = server.create_links(count).await?;
        check_redirects(&server.url, &links).await?;
        let load = Load::redirects(dir, &links, &audience)?;
        server.drain().await.map(|()| load)
    }

    async fn serve(&self, program: &Path, more: &[&str]) -> Result<Hopwell> {
        let server = Hopwell::start(program, &self.dir, &[&ALL_ANALYTICS, more].concat()).await?;
        server.until_ready().await.map(|()| server)
    }

    async fn start_seconds(&self, program: &Path) -> Result<f64> {
        let began = Instant::now();
        self.serve(program, &[]).await.map(|_| began.elapsed().as_secs_f64())
    }
}

async fn percent_of_hits(server: &Hopwell) -> Result<f64> {
    let hits = server.metric("hopwell_cache_lookups_total{outcome=\"hit\"}").await?;
    Ok(100.0 * hits as f64 / server.metric("hopwell_cache_lookups_total").await? as f64)
}

async fn list(server: &Hopwell, query: &str) -> Result<f64> {
    let request = client()?.get(format!("{}/api/v1/links?{query}", server.url)).bearer_auth(KEY);
    let began = Instant::now();
    let page = request.send().await?.error_for_status()?.text().await?;
    ensure!(page.contains("short_code"), "{query} gave {page}");
    Ok(began.elapsed().as_secs_f64() * 1e3)
}
