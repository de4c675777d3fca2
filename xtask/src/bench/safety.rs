//! Hopwell with a large blocklist and a rescan under way, against Hopwell with neither.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Result, ensure};

use super::{
    ALL_ANALYTICS, CREATE_SECONDS, Options, WARM_UP_SECONDS, check_redirects,
    figures::Target,
    hopwell::Hopwell,
    results::{Pair, Run, compare},
    wrk::Load,
};
use crate::{audience::Audience, sample::KEY};

const ENTRIES: u64 = 1_000_000;
/// A lap over the usual links takes longer than this, so the rescan never rests.
const DEFENCES: [&str; 2] = ["--blocklist=feed.txt", "--rescan-every=40s"];
const RESCANNED: &str = "hopwell_links_rescanned_total{against=\"blocklist\"}";
/// Half of the default `rescan_rate`.
const LEAST_RESCANNED_A_SECOND: u64 = 1_000;

struct Contender {
    server: Hopwell,
    redirects: Load,
    creates: Load,
}

pub(super) async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let (audience, peer) = (Audience::new(), options.baseline.as_deref().unwrap_or(program));
    let [plain_dir, guarded_dir] = ["plain", "guarded"].map(|name| dir.join(name));
    [&plain_dir, &guarded_dir].into_iter().try_for_each(fs::create_dir)?;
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
            ensure!(rescanned >= LEAST_RESCANNED_A_SECOND * seconds, "{rescanned} were rescanned");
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
    let [with, without] = [guarded, plain].map(|one| one.server.process.peak_resident_bytes());
    println!(
        "| Resident memory, peak, MB | {} | {} | | |\n",
        with? / 1_000_000,
        without? / 1_000_000
    );
    Ok(())
}

/// Half hosts and half pages, as the public feeds have.
fn write_feed(path: &Path) -> Result<()> {
    let mut feed = BufWriter::new(File::create(path)?);
    for n in 0..ENTRIES / 2 {
        writeln!(feed, "login-{n}.bad.example\nhttps://host-{n}.example/secure/{n}/verify.php")?;
    }
    Ok(feed.flush()?)
}

/// Between its runs a server is frozen, so that its background work is charged to nobody else.
impl Contender {
    async fn start(
        options: &Options,
        program: &Path,
        dir: &Path,
        audience: &Audience,
        settings: &[&str],
    ) -> Result<Self> {
        eprintln!("Creating {} links", options.links);
        fs::write(dir.join("places.mmdb"), audience.database())?;
        let links = Hopwell::start(program, dir, &[]).await?.create_links(options.links).await?;
        let server = Hopwell::start(program, dir, &[&ALL_ANALYTICS, settings].concat()).await?;
        check_redirects(&server.url, &links).await?;
        // A create waits until the feeds are read.
        server.create_links(1).await?;
        let (redirects, creates) =
            (Load::redirects(dir, &links, audience)?, Load::creates(dir, KEY)?);
        let contender = Self { server, redirects, creates };
        contender.measure(|one| &one.redirects, WARM_UP_SECONDS)?;
        Ok(contender)
    }

    fn measure(&self, load: fn(&Self) -> &Load, seconds: u64) -> Result<Run> {
        let process = &self.server.process;
        process.signal("CONT")?;
        let before = process.cpu_time()?;
        let traffic = load(self).run(&self.server.url, seconds)?;
        process.signal("STOP")?;
        Ok(Run { traffic, cpu: process.cpu_time()? - before })
    }

    async fn metric(&self, name: &str) -> Result<u64> {
        self.server.awake(async |server| server.metric(name).await).await
    }
}
