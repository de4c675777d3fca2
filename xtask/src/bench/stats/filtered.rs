//! Times a busy link's filtered reports for a year, against another build.

use std::path::Path;

use anyhow::Result;

use super::{
    clicks::Year,
    days_ago,
    deployment::{Deployment, ENGINES, take_turns},
};
use crate::{
    bench::{Options, figures::Target, own_engines, results::compare_figures},
    hopwell::Hopwell,
};

/// With the default for `--links`, this makes ten million clicks.
const CLICKS_PER_LINK: u32 = 100;
const ROUNDS: usize = 9;

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let year = Year::generate(options.links * CLICKS_PER_LINK, 1)?;
    let peer = options.baseline.as_deref().unwrap_or(program);
    own_engines::with(&["postgres"], async {
        println!("| A link's year, ms | This build | Baseline | Ratio (range) | Target |\n|---|---|---|---|---|");
        for engine in ENGINES {
            let this = Deployment::new(program, dir.join(format!("{engine}-this")), engine).await?;
            let peer = Deployment::new(peer, dir.join(format!("{engine}-peer")), engine).await?;
            let (ours, theirs) = tokio::try_join!(serve(&this, &year), serve(&peer, &year))?;
            let five_times = options.baseline.as_ref().map_or(Target::None, |_| Target::AtMost(0.2));
            for (filter, target) in
                [("country=GB", five_times), ("device=mobile", Target::None), ("referrer=t.co", Target::None)]
            {
                let routes = [&ours.1, &theirs.1].map(|route| format!("{route}&{filter}"));
                let times = take_turns([(&ours.0, &routes[0]), (&theirs.0, &routes[1])], ROUNDS).await?;
                compare_figures(&format!("{engine}, {filter}"), times.into_iter(), target);
            }
            println!("| {engine}, disk in MB | {:.0} | | | |", this.click_megabytes()?);
        }
        println!();
        Ok(())
    })
    .await
}

/// Also returns the route of the link's report.
async fn serve(deployment: &Deployment, year: &Year) -> Result<(Hopwell, String)> {
    let links = deployment.links()?;
    let code = links[0].key.code.as_str();
    let route = format!("links/{code}/stats?from={}&tz=Europe/Berlin", days_ago(366));
    Ok((deployment.serve_with_clicks(year, &links).await?, route))
}
