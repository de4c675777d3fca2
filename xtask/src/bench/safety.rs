//! Hopwell with a large blocklist and a rescan under way, against Hopwell with neither.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Result, ensure};

use super::{
    CREATE_SECONDS, Options,
    contender::{Contender, print_peak_memory},
    figures::Target,
    results::{Pair, Run, compare},
    wrk::Load,
};
use crate::audience::Audience;

const ENTRIES: u64 = 1_000_000;
/// A full rescan of the default links takes longer than this, so the rescan is never idle.
const DEFENCES: [&str; 2] = ["--blocklist=feed.txt", "--rescan-every=40s"];
const RESCANNED: &str = "hopwell_links_rescanned_total{against=\"blocklist\"}";
/// Half of the default `rescan_rate`.
const MIN_RESCANNED_A_SECOND: u64 = 1_000;

pub(super) async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let (audience, peer) = (Audience::new(), options.baseline.as_deref().unwrap_or(program));
    let [plain_dir, guarded_dir] = ["plain", "guarded"].map(|name| dir.join(name));
    fs::create_dir(&guarded_dir)?;
    write_feed(&guarded_dir.join("feed.txt"))?;
    let plain =
        Contender::start(options, &peer.canonicalize()?, &plain_dir, &audience, &[]).await?;
    let guarded = Contender::start(options, program, &guarded_dir, &audience, &DEFENCES).await?;

    let alternate = async |name: &str, load: fn(&Contender) -> &Load, seconds: u64| {
        let mut pairs = Vec::new();
        for number in 1..=options.pairs {
            eprintln!("{name}, pair {number} of {}", options.pairs);
            let (peer, before) = (plain.measure(load, seconds)?, guarded.metric(RESCANNED).await?);
            pairs.push(Pair { peer, hopwell: guarded.measure(load, seconds)? });
            let rescanned = guarded.metric(RESCANNED).await? - before;
            ensure!(rescanned >= MIN_RESCANNED_A_SECOND * seconds, "{rescanned} were rescanned");
        }
        anyhow::Ok(pairs)
    };
    let redirects = alternate("Redirects", |one| &one.redirects, options.seconds).await?;
    let creates = alternate("Creates", |one| &one.creates, CREATE_SECONDS).await?;
    let entries = guarded.metric("hopwell_feed_entries{feed=\"feed.txt\"}").await?;
    ensure!(entries == ENTRIES, "the feed has {entries} entries");
    ensure!(guarded.metric("hopwell_clicks_dropped_total").await? == 0, "clicks were dropped");

    println!("| | With | Without | Ratio (range) | Target |\n|---|---|---|---|---|");
    compare("CPU per redirect, µs", &redirects, Run::cpu_microseconds, Target::AtMost(1.05));
    compare("Redirect p99, ms", &redirects, Run::p99_milliseconds, Target::None);
    compare("Durable creates a second", &creates, Run::per_second, Target::AtLeast(0.9));
    print_peak_memory(&guarded, &plain)
}

/// Writes a threat feed that is half hosts and half pages, like the public ones.
fn write_feed(path: &Path) -> Result<()> {
    let mut feed = BufWriter::new(File::create(path)?);
    for n in 0..ENTRIES / 2 {
        writeln!(feed, "login-{n}.bad.example\nhttps://host-{n}.example/secure/{n}/verify.php")?;
    }
    Ok(feed.flush()?)
}
