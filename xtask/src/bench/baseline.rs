//! This build against another, to show what a change has cost.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{
    CREATE_SECONDS, Options,
    contender::{Contender, print_peak_memory},
    figures::Target,
    results::{Pair, Run, compare},
    wrk::Load,
};
use crate::audience::Audience;

pub async fn run(options: &Options, program: &Path, baseline: &Path, dir: &Path) -> Result<()> {
    let (audience, baseline) = (Audience::new(), baseline.canonicalize()?);
    let peer = Contender::start(options, &baseline, &dir.join("baseline"), &audience, &[]).await?;
    let this = Contender::start(options, program, &dir.join("this"), &audience, &[]).await?;
    let alternate = |load: fn(&Contender) -> &Load, seconds: u64| -> Result<Vec<Pair>> {
        let pair = |_| {
            Ok(Pair { peer: peer.measure(load, seconds)?, hopwell: this.measure(load, seconds)? })
        };
        (0..options.pairs).map(pair).collect()
    };
    let redirects = alternate(|one| &one.redirects, options.seconds)?;
    let creates = alternate(|one| &one.creates, CREATE_SECONDS)?;
    for one in [&this, &peer] {
        ensure!(one.metric("hopwell_clicks_dropped_total").await? == 0, "clicks were dropped");
    }

    println!("| | This build | Baseline | Ratio (range) | Target |\n|---|---|---|---|---|");
    compare("CPU per redirect, µs", &redirects, Run::cpu_microseconds, Target::AtMost(1.0));
    compare("Redirects a second", &redirects, Run::per_second, Target::None);
    compare("Redirect p99, ms", &redirects, Run::p99_milliseconds, Target::None);
    compare("Durable creates a second", &creates, Run::per_second, Target::AtLeast(1.0));
    print_peak_memory(&this, &peer)
}
