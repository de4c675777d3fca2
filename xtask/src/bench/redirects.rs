//! One node against nginx, on one core each in turn.

use std::{fs, path::Path};

use anyhow::{Result, ensure};

use super::{
    ALL_ANALYTICS, CLICKS_STORED, CREATE_SECONDS, LINKS_CREATED, Options, Part, SETTLE,
    WARM_UP_SECONDS, check_redirects,
    figures::{
        Target::{self, AtLeast, AtMost},
        spread,
    },
    generator::Generator,
    measure,
    nginx::Nginx,
    results::{Pair, Run, compare, compare_figures, judge},
    wrk::Load,
};
use crate::{audience::Audience, hopwell::Hopwell, process::Process, sample::KEY};

const GUESSES_REFUSED: &str =
    "hopwell_http_request_duration_seconds_count{route=\"redirect\",status=\"4";

struct Contest<'a> {
    options: &'a Options,
    hopwell: Hopwell,
    nginx: Nginx,
}

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let (audience, generator) = (Audience::new(), Generator::build(dir)?);
    fs::write(dir.join("places.mmdb"), audience.database())?;
    eprintln!("Creating {} links", options.links);
    let empty = Hopwell::start(program, dir, &[]).await?;
    tokio::time::sleep(SETTLE).await;
    let idle_empty_bytes = empty.process.resident_bytes()?;
    let links = Nginx::servable(empty.create_links(options.links).await?);
    // The next server would not be idle if it had to index these links.
    tokio::time::sleep(2 * SETTLE).await;
    empty.drain().await?;
    drop(empty);
    let hopwell = Hopwell::start(program, dir, &ALL_ANALYTICS).await?;
    tokio::time::sleep(SETTLE).await;
    let idle_bytes = hopwell.process.resident_bytes()?.max(idle_empty_bytes);
    let contest = Contest { options, hopwell, nginx: Nginx::start(dir, &links, None).await? };
    for url in [&contest.nginx.url, &contest.hopwell.url] {
        check_redirects(url, &links).await?;
    }

    println!("| | Hopwell | nginx | Ratio (range) | Target |\n|---|---|---|---|---|");
    judge("Resident memory, idle, MB", idle_bytes as f64 / 1e6, 0, AtMost(25.0));
    if options.wants(Part::Redirects) {
        let zipf = Load::redirects(dir, &links, &audience)?;
        let pairs = contest.compare_cpu("CPU per redirect", &zipf, CLICKS_STORED, 0.8).await?;
        compare("Redirects a second", &pairs, Run::per_second, Target::None);
        contest.compare_bare_server(&generator, &zipf).await?;
        contest.hopwell.check_analytics().await?;
        let [_, nginx_rate, _] = spread(pairs.iter().map(|pair| pair.peer.per_second()));
        contest.compare_creates(&Load::creates(dir, KEY)?, nginx_rate).await?;
        let peak_bytes = contest.hopwell.process.peak_resident_bytes()?;
        judge("Resident memory, peak, MB", peak_bytes as f64 / 1e6, 0, AtMost(100.0));
    }
    if options.wants(Part::Viral) {
        let viral = Load::redirects(dir, &links[..1], &audience)?;
        contest.compare_cpu("CPU for one viral link", &viral, CLICKS_STORED, 1.0).await?;
    }
    if options.wants(Part::Flood) {
        let guesses = Load::guesses(dir, &links, &audience)?;
        contest.compare_cpu("CPU for a guessed code", &guesses, GUESSES_REFUSED, 1.0).await?;
    }
    if options.wants(Part::Latency) {
        let zipf = Load::redirects(dir, &links, &audience)?;
        let nginx_rate = contest.measure_nginx(&zipf, options.seconds)?.per_second();
        measure(&contest.hopwell, &zipf, options.seconds, CLICKS_STORED).await?;
        contest.compare_at_fixed_rate(&generator, nginx_rate / 2.0).await?;
    }
    Ok(())
}

impl Contest<'_> {
    async fn compare_cpu(
        &self,
        name: &str,
        load: &Load,
        counter: &str,
        limit: f64,
    ) -> Result<Vec<Pair>> {
        let Self { options, hopwell, .. } = self;
        self.measure_nginx(load, WARM_UP_SECONDS)?;
        measure(hopwell, load, WARM_UP_SECONDS, counter).await?;
        let mut pairs = Vec::new();
        for _ in 0..options.pairs {
            pairs.push(Pair {
                peer: self.measure_nginx(load, options.seconds)?,
                hopwell: measure(hopwell, load, options.seconds, counter).await?,
            });
        }
        compare(&format!("{name}, µs"), &pairs, Run::cpu_microseconds, AtMost(limit));
        let runs = pairs.iter().flat_map(|pair| [&pair.peer, &pair.hopwell]);
        let [_, median, most] = spread(runs.map(Run::percent_stolen));
        eprintln!("A hypervisor took {median:.1}% of the median run, and {most:.1}% at most.");
        Ok(pairs)
    }

    /// Shows how much of nginx's cost no server on Tokio can avoid.
    async fn compare_bare_server(&self, generator: &Generator, load: &Load) -> Result<()> {
        let (bare, address) = generator.bare_server().await?;
        let url = format!("http://{address}");
        let pair = |_| {
            let peer = self.measure_nginx(load, self.options.seconds)?;
            Ok(Pair { peer, hopwell: measure_other(&bare, &url, load, self.options.seconds)? })
        };
        let pairs = (0..self.options.pairs).map(pair).collect::<Result<Vec<_>>>()?;
        compare("A bare server's CPU per answer, µs", &pairs, Run::cpu_microseconds, Target::None);
        Ok(())
    }

    fn measure_nginx(&self, load: &Load, seconds: u64) -> Result<Run> {
        let run = measure_other(&self.nginx.process, &self.nginx.url, load, seconds)?;
        self.nginx.discard_log().map(|()| run)
    }

    async fn compare_at_fixed_rate(&self, generator: &Generator, rate: f64) -> Result<()> {
        let Self { options, hopwell, nginx } = self;
        let mut pairs = Vec::new();
        for _ in 0..options.pairs {
            // Hopwell indexes new links some time later, which must not delay nginx.
            hopwell.process.signal("STOP")?;
            let peer = generator.open_loop(nginx.address, rate, options.seconds)?;
            nginx.discard_log()?;
            hopwell.process.signal("CONT")?;
            let links_before = hopwell.metric(LINKS_CREATED).await?;
            let own = generator.open_loop(hopwell.address, rate, options.seconds)?;
            let made = hopwell.metric(LINKS_CREATED).await? - links_before;
            ensure!(made == own.creates, "{made} links were made of {}", own.creates);
            hopwell.drain().await?;
            pairs.push((own, peer));
        }
        let medians = pairs.iter().map(|(own, peer)| (own.median_ms, peer.median_ms));
        compare_figures(&format!("Median at {rate:.0} a second, ms"), medians, Target::None);
        let p99s = pairs.iter().map(|(own, peer)| (own.p99_ms, peer.p99_ms));
        compare_figures("p99 at that rate, ms", p99s.clone(), AtMost(3.0));
        let [_, p99, _] = spread(p99s.map(|(own, _)| own));
        judge("The same by itself", p99, 2, AtMost(10.0));
        Ok(())
    }

    async fn compare_creates(&self, creates: &Load, nginx_rate: f64) -> Result<()> {
        let mut rates = Vec::new();
        for _ in 0..self.options.pairs {
            let run = measure(&self.hopwell, creates, CREATE_SECONDS, LINKS_CREATED).await?;
            rates.push((run.per_second(), nginx_rate));
        }
        let name = "Durable creates a second, to nginx's redirects";
        compare_figures(name, rates.into_iter(), AtLeast(0.1));
        Ok(())
    }
}

fn measure_other(server: &Process, url: &str, load: &Load, seconds: u64) -> Result<Run> {
    let before = server.cpu_time()?;
    let traffic = load.run(url, seconds)?;
    Ok(Run { traffic, cpu: server.cpu_time()? - before })
}
