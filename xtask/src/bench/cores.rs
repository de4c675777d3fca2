//! A node with two cores against a node with one.

use std::{fs, path::Path};

use anyhow::Result;

use super::{
    ALL_ANALYTICS, CLICKS_STORED, Options, WARM_UP_SECONDS, check_redirects,
    figures::Target,
    measure,
    results::{Pair, Run, compare},
    wrk::Load,
};
use crate::{
    audience::Audience,
    hopwell::Hopwell,
    process::{BOTH_CORES, SERVER_CORE},
};

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let audience = Audience::new();
    let start = async |cores| {
        let dir = dir.join(format!("cores-{cores}"));
        fs::create_dir(&dir)?;
        fs::write(dir.join("places.mmdb"), audience.database())?;
        let server = Hopwell::start_on(cores, program, &dir, &ALL_ANALYTICS).await?;
        let links = server.create_links(options.links).await?;
        check_redirects(&server.url, &links).await?;
        let load = Load::redirects(&dir, &links, &audience)?.pipelined()?;
        measure(&server, &load, WARM_UP_SECONDS, CLICKS_STORED).await?;
        anyhow::Ok((server, load))
    };
    let (one, two) = (start(SERVER_CORE).await?, start(BOTH_CORES).await?);
    let mut pairs = Vec::new();
    for _ in 0..options.pairs {
        pairs.push(Pair {
            peer: measure(&one.0, &one.1, options.seconds, CLICKS_STORED).await?,
            hopwell: measure(&two.0, &two.1, options.seconds, CLICKS_STORED).await?,
        });
    }
    println!("| | Two cores | One core | Ratio (range) | Target |\n|---|---|---|---|---|");
    compare("Redirects a second", &pairs, Run::per_second, Target::None);
    compare("CPU per redirect, µs", &pairs, Run::cpu_microseconds, Target::None);
    println!();
    two.0.check_analytics().await.map(drop)
}
