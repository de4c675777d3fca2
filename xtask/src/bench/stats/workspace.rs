//! Times the reports on a workspace, on the server and on a tag with a million links, against a tenth
//! of the links with the same clicks.

use std::path::Path;

use anyhow::Result;
use hopwell_core::LinkRef;

use super::{
    clicks::Year,
    days_ago,
    deployment::{Deployment, ENGINES, take_turns},
};
use crate::{
    bench::{
        Options, figures::Target, own_engines, results::compare_figures, search::seed::TAGGED_LINKS,
    },
    hopwell::Hopwell,
};

const CLICKS_PER_LINK: u32 = 10;
const ROUNDS: usize = 15;

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let (few, many) = (options.links, 10 * options.links);
    let year = Year::generate(few * CLICKS_PER_LINK, few as usize)?;
    let whole_year = format!("from={}&tz=Europe/Berlin", days_ago(366));
    own_engines::with(&["postgres"], async {
        println!(
            "| ms | {many} links | {few} links | Ratio (range) | Target |\n|---|---|---|---|---|"
        );
        for engine in ENGINES {
            let large =
                Deployment::new(program, dir.join(format!("{engine}-many")), engine).await?;
            let small = Deployment::new(program, dir.join(format!("{engine}-few")), engine).await?;
            let (large, small) =
                tokio::try_join!(serve(&large, many, &year), serve(&small, few, &year))?;
            for (name, subject) in
                [("workspace", ""), ("server", "owner=all&"), ("tag", "tag=spring&")]
            {
                for (period, query) in [("30 days", "tz=Europe/Berlin"), ("a year", &whole_year)] {
                    let route = format!("stats?{subject}{query}");
                    let times = take_turns([(&large, &route), (&small, &route)], ROUNDS).await?;
                    let name = format!("{engine}, {name}, {period}");
                    compare_figures(&name, times.into_iter(), Target::AtMost(1.5));
                }
            }
        }
        println!();
        Ok(())
    })
    .await
}

/// The clicked links are spread evenly among the rest, and the most clicked are those with the tag.
async fn serve(deployment: &Deployment, count: u32, year: &Year) -> Result<Hopwell> {
    eprintln!("Making {count} links");
    deployment.database.seed(count)?;
    // A seeded link's id is its number.
    let number = |link: &LinkRef| u128::from_be_bytes(link.id.to_bytes());
    let (step, mut links) = (u128::from(count) / year.links.len() as u128, deployment.links()?);
    links.retain(|link| number(link) <= count.into() && number(link).is_multiple_of(step));
    links.sort_by_key(|link| !number(link).is_multiple_of((count / TAGGED_LINKS).into()));
    deployment.serve_with_clicks(year, &links).await
}
