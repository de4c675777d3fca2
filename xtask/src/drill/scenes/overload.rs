//! Every known way to use up what all callers share, at once, against a node with default settings.

mod attacks;
mod bystanders;
mod client;
mod ordinary;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use attacks::Attackers;
use bystanders::Bystanders;

use super::*;

/// Twice the default `cache_size` and 100 MB, as docs/capacity.md asks.
const MAX_MEMORY: u64 = 356_000_000;
/// Long enough for every client to arrive, and for `client_timeout` to end the first of them.
const ATTACK: Duration = Duration::from_secs(60);
/// Within one key's default `create_rate`.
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
    let (began, mut rounds, mut slowest) = (Instant::now(), 0, Duration::ZERO);
    let mut trouble = Ok(());
    while began.elapsed() < ATTACK && trouble.is_ok() {
        let round = Instant::now();
        trouble = bystanders.go_about_their_work().await;
        (rounds, slowest) = (rounds + 1, slowest.max(round.elapsed()));
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    stage.end_phase("all attacks").await;
    let outcomes: Vec<_> =
        floods.into_iter().map(|(flood, expected)| (flood.stop(), expected)).collect();
    stage.phase("after").await;
    let peak = peak(&stage).with_context(|| stage.site.logs())?;

    let report = stage.finish().await?;
    let [ordinary_mb, peak_mb, max_mb] = [ordinary_peak, peak, MAX_MEMORY].map(|b| b / 1_000_000);
    println!(
        "Memory reached {ordinary_mb} MB in ordinary use, and {peak_mb} MB of {max_mb} in all."
    );
    println!("The bystanders did {rounds} rounds, the slowest in {slowest:.1?}.");
    println!("The attacks got these statuses, where 0 is a close with no answer:");
    outcomes.iter().for_each(|((name, statuses), _)| println!("- {name}: {statuses:?}"));
    trouble?;
    for ((name, statuses), expected) in outcomes {
        ensure!(statuses.contains_key(&expected), "none of the {name} got {expected}");
    }
    ensure!(peak <= MAX_MEMORY, "the node took too much memory");
    report.none_ever_fail(ALL)
}
