//! One of two Hopwells that take turns on the same core.

use std::{fs, path::Path};

use anyhow::Result;

use super::{ALL_ANALYTICS, Options, WARM_UP_SECONDS, check_redirects, results::Run, wrk::Load};
use crate::{audience::Audience, hopwell::Hopwell, sample::KEY};

/// Between its runs a server is frozen, so that its background work is charged to nobody else.
pub struct Contender {
    pub server: Hopwell,
    pub redirects: Load,
    pub creates: Load,
}

impl Contender {
    pub async fn start(
        options: &Options,
        program: &Path,
        dir: &Path,
        audience: &Audience,
        settings: &[&str],
    ) -> Result<Self> {
        eprintln!("Creating {} links", options.links);
        fs::create_dir_all(dir)?;
        fs::write(dir.join("places.mmdb"), audience.database())?;
        let links = Hopwell::start(program, dir, &[]).await?.create_links(options.links).await?;
        let server = Hopwell::start(program, dir, &[&ALL_ANALYTICS, settings].concat()).await?;
        check_redirects(&server.url, &links).await?;
        // A create waits until the threat feeds are loaded.
        server.create_links(1).await?;
        let (redirects, creates) =
            (Load::redirects(dir, &links, audience)?, Load::creates(dir, KEY)?);
        let contender = Self { server, redirects, creates };
        contender.measure(|one| &one.redirects, WARM_UP_SECONDS)?;
        Ok(contender)
    }

    pub fn measure(&self, load: fn(&Self) -> &Load, seconds: u64) -> Result<Run> {
        let process = &self.server.process;
        process.signal("CONT")?;
        let before = process.cpu_time()?;
        let traffic = load(self).run(&self.server.url, seconds)?;
        process.signal("STOP")?;
        Ok(Run { traffic, cpu: process.cpu_time()? - before })
    }

    pub async fn metric(&self, name: &str) -> Result<u64> {
        self.server.awake(async |server| server.metric(name).await).await
    }
}

pub fn print_peak_memory(this: &Contender, peer: &Contender) -> Result<()> {
    let [this, peer] = [this, peer].map(|one| one.server.process.peak_resident_bytes());
    println!("| Resident memory, peak, MB | {} | {} | | |\n", this? / 1_000_000, peer? / 1_000_000);
    Ok(())
}
