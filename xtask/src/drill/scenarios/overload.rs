//! Tries every known way to exhaust shared resources at once, on a node with default settings.

mod attacks;
mod bystanders;
mod client;
mod ordinary;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use attacks::Attackers;
use bystanders::Bystanders;

use super::*;

/// Twice the default `cache_size` and 100 MB, as docs/operations/capacity.md asks.
const MAX_MEMORY: u64 = 356_000_000;
/// What docs/operations/capacity.md asks for if the cache is full as well.
const MAX_MEMORY_WITH_FULL_CACHE: u64 = MAX_MEMORY + 100_000_000;
/// The cap counts reserved memory too, such as the threads' stacks, so it exceeds the allowance.
const MEMORY_CAP: u64 = 640_000_000;
/// Long enough for every client to arrive, and for `client_timeout` to end the first of them.
const ATTACK: Duration = Duration::from_secs(60);
/// This load stays within one key's default `create_rate`.
const LOAD: Load = Load { links: 400, creates: 3, aliases: 1, ..STEADY };

pub async fn overload(setup: &Setup) -> Result<()> {
    // This is the default, which the other drills turn off.
    let mut site = Site::without_running_nodes(setup, 1, &["--create-rate=600/min".into()])?;
    site.start_node(0, &["prlimit", &format!("--data={MEMORY_CAP}")]).await?;
    let mut stage = Stage::begin(setup, site, LOAD).await?;
    let peak = |stage: &Stage| stage.site.nodes[0].server()?.process.peak_resident_bytes();
    stage.phase("before").await;

    ordinary::heavy_use(&stage).await?;
    stage.end_phase("ordinary heavy use").await;
    let ordinary_peak = peak(&stage)?;

    let bystanders = Bystanders::prepare(setup, &stage).await?;
    let attackers = Attackers::prepare(&stage).await?;
    stage.end_phase("making large links").await;

    // A debug build would spend all of its time on parsing the heads.
    let pace = Duration::from_secs(if setup.is_quick { 4 } else { 1 });
    let floods = attackers.start(&stage, &bystanders.password_link, pace).await?;
    let (mut rounds, mut slowest) = (0, Duration::ZERO);
    let mut endure = async || {
        let began = Instant::now();
        while began.elapsed() < ATTACK {
            let round = Instant::now();
            bystanders.go_about_their_work().await?;
            (rounds, slowest) = (rounds + 1, slowest.max(round.elapsed()));
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        anyhow::Ok(())
    };
    let trouble = endure().await;
    stage.end_phase("all attacks").await;
    let attack_peak = peak(&stage).with_context(|| stage.site.logs())?;
    let trouble = trouble.and(bystanders.visit(&attackers.large_links).await).and(endure().await);
    stage.end_phase("the same with a full cache").await;
    let cached = stage.site.nodes[0].metric("hopwell_cache_bytes").await?;
    let outcomes: Vec<_> =
        floods.into_iter().map(|(flood, expected)| (flood.stop(), expected)).collect();
    stage.phase("after").await;
    let peak = peak(&stage).with_context(|| stage.site.logs())?;

    let report = stage.finish().await?;
    let [ordinary_mb, attack_mb, peak_mb, cached_mb] =
        [ordinary_peak, attack_peak, peak, cached].map(|bytes| bytes / 1_000_000);
    println!(
        "Memory reached {ordinary_mb} MB in ordinary use, {attack_mb} MB under attack, and \
         {peak_mb} MB with {cached_mb} MB in the cache."
    );
    println!("The bystanders did {rounds} rounds, the slowest in {slowest:.1?}.");
    println!("The attacks got these statuses, where 0 is a close with no answer:");
    outcomes.iter().for_each(|((name, statuses), _)| println!("- {name}: {statuses:?}"));
    trouble?;
    for ((name, statuses), expected) in outcomes {
        ensure!(statuses.contains_key(&expected), "none of the {name} got {expected}");
    }
    ensure!(attack_peak <= MAX_MEMORY, "the node took too much memory");
    ensure!(peak <= MAX_MEMORY_WITH_FULL_CACHE, "the node took too much memory with a full cache");
    report.none_ever_fail(ALL)
}
