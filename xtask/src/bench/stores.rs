//! A node on PostgreSQL, and one on Cassandra with etcd and Valkey, against one on SQLite.

mod misses;
mod storage;

use std::{fs, path::Path, time::Duration};

use anyhow::{Result, ensure};
use storage::Storage;

use super::{
    ALL_ANALYTICS, CLICKS_STORED, CREATE_SECONDS, Options, SETTLE, WARM_UP_SECONDS,
    check_redirects,
    figures::Target,
    hopwell::Hopwell,
    own_engines,
    process::{LOAD_CORE, busy_time},
    results::{Run, compare_figures},
    wrk::Load,
};
use crate::{audience::Audience, sample::KEY};

const ENGINES: [&str; 4] = ["postgres", "cassandra", "etcd", "valkey"];
/// More links than this would take one Cassandra server on a small machine many minutes.
const MAX_LINKS: u32 = 20_000;
/// This pause leaves the load's core enough time for PostgreSQL to store the clicks.
const REST: Duration = Duration::from_millis(4);
const MISSES: &str = "hopwell_cache_lookups_total{outcome=\"miss\"}";

/// Between its runs a server is frozen, so that its background work is charged to nobody else.
struct Contender {
    name: &'static str,
    server: Hopwell,
    redirects: Load,
    creates: Load,
}

struct Turn {
    run: Run,
    /// The CPU time that wrk and the engines used together.
    other_core: Duration,
}

impl Turn {
    fn other_core_microseconds(&self) -> f64 {
        self.other_core.as_secs_f64() * 1e6 / self.run.traffic.requests as f64
    }
}

pub(super) async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    own_engines::with(&ENGINES, measure(options, program, dir)).await
}

async fn measure(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let storages = [Storage::sqlite(dir)?, Storage::postgres(dir)?, Storage::cassandra(dir)?];
    let (audience, mut contenders) = (Audience::new(), Vec::new());
    for storage in &storages {
        contenders.push(Contender::start(options, program, storage, &audience).await?);
    }
    let (mut redirects, mut creates) = (Vec::new(), Vec::new());
    for number in 1..=options.pairs {
        eprintln!("Round {number} of {}", options.pairs);
        let mut round = Vec::new();
        for contender in &contenders {
            round.push(contender.cached_redirects(options.seconds).await?);
        }
        redirects.push(round);
    }
    for _ in 0..options.pairs {
        let mut round = Vec::new();
        for contender in &contenders {
            round.push(contender.measure(&contender.creates, CREATE_SECONDS).await?);
        }
        creates.push(round);
    }
    let names: Vec<_> = contenders.into_iter().map(|contender| contender.name).collect();
    let misses = misses::measure(options, program, &storages).await?;

    println!("| | This | SQLite | Ratio (range) | Target |\n|---|---|---|---|---|");
    let compare = |what, rounds: &[Vec<Turn>], figure: fn(&Turn) -> f64, target: Target| {
        for (index, name) in names.iter().enumerate().skip(1) {
            let pairs = rounds.iter().map(|round| (figure(&round[index]), figure(&round[0])));
            compare_figures(&format!("{what}, {name}"), pairs, target);
        }
    };
    let cpu = |turn: &Turn| turn.run.cpu_microseconds();
    compare("The node's CPU per cached redirect, µs", &redirects, cpu, Target::AtMost(1.1));
    let others = Turn::other_core_microseconds;
    compare("That of wrk and the engines, µs", &redirects, others, Target::None);
    compare("Redirects a second, as paced", &redirects, |turn| turn.run.per_second(), Target::None);
    compare("Creates a second", &creates, |turn| turn.run.per_second(), Target::None);
    misses.print();
    Ok(())
}

impl Contender {
    async fn start(
        options: &Options,
        program: &Path,
        storage: &Storage,
        audience: &Audience,
    ) -> Result<Self> {
        let (count, dir) = (options.links.min(MAX_LINKS), &storage.dir);
        eprintln!("Creating {count} links on {}", storage.name);
        fs::write(dir.join("places.mmdb"), audience.database())?;
        let server = storage.serve(program, &ALL_ANALYTICS).await?;
        let links = server.create_links(count).await?;
        check_redirects(&server.url, &links).await?;
        let (redirects, creates) =
            (Load::redirects(dir, &links, audience)?.paced(REST)?, Load::creates(dir, KEY)?);
        misses::visit_each(&server, &links).await?;
        let contender = Self { name: storage.name, server, redirects, creates };
        contender.measure(&contender.redirects, WARM_UP_SECONDS).await?;
        Ok(contender)
    }

    /// Checks that every request was answered from memory, and counted.
    async fn cached_redirects(&self, seconds: u64) -> Result<Turn> {
        let counts = async || {
            self.server.process.signal("CONT")?;
            anyhow::Ok((
                self.server.metric(MISSES).await?,
                self.server.metric(CLICKS_STORED).await?,
            ))
        };
        let (misses, clicks) = counts().await?;
        let turn = self.measure(&self.redirects, seconds).await?;
        let after = counts().await?;
        self.server.process.signal("STOP")?;
        ensure!(after.0 == misses, "{} requests missed the cache", after.0 - misses);
        ensure!(after.1 - clicks >= turn.run.traffic.requests, "clicks were lost on {}", self.name);
        Ok(turn)
    }

    async fn measure(&self, load: &Load, seconds: u64) -> Result<Turn> {
        let (server, process) = (&self.server, &self.server.process);
        process.signal("CONT")?;
        tokio::time::sleep(SETTLE).await;
        let before = (process.cpu_time()?, busy_time(LOAD_CORE)?);
        let traffic = load.run(&server.url, seconds)?;
        tokio::time::sleep(SETTLE).await;
        while server.clicks_waiting().await? > 0 {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        process.signal("STOP")?;
        let run = Run { traffic, cpu: process.cpu_time()? - before.0 };
        Ok(Turn { run, other_core: busy_time(LOAD_CORE)? - before.1 })
    }
}
