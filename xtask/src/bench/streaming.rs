//! A node that sends its clicks to Kafka against one on SQLite, and a worker against that node.

mod worker;

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use hopwell_testkit::engines::{unique, with_option};

use super::{
    ALL_ANALYTICS, CLICKS_STORED, Options, WARM_UP_SECONDS, check_redirects,
    figures::Target,
    hopwell::Hopwell,
    measure,
    own_engines::{self, url},
    results::{Pair, Run, compare, compare_figures},
    wrk::Load,
};
use crate::audience::Audience;

/// Between its runs a server is frozen, so that its background work is charged to nobody else.
struct Contender {
    server: Hopwell,
    load: Load,
}

pub(super) async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    own_engines::with(&["kafka", "clickhouse"], compare_all(options, program, dir)).await
}

async fn compare_all(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let topic = unique("bench");
    let bus = with_option(url("kafka", "")?.as_str(), &format!("topic={topic}"));
    let analytics = || anyhow::Ok(format!("--analytics={}", url("clickhouse", &unique("bench"))?));
    let settings = [format!("--click-bus={bus}&group={topic}"), analytics()?];
    let embedded = Contender::start(options, program, &dir.join("embedded"), &[]).await?;
    let streaming = Contender::start(options, program, &dir.join("streaming"), &settings).await?;

    let (mut pairs, mut drains, mut loaded) = (Vec::new(), Vec::new(), 0);
    for number in 1..=options.pairs {
        eprintln!("Round {number} of {}", options.pairs);
        let peer = embedded.measure(options.seconds).await?;
        pairs.push(Pair { peer, hopwell: streaming.measure(options.seconds).await? });
        let sent =
            streaming.server.awake(async |server| server.metric(CLICKS_STORED).await).await?;
        drains.push(worker::drain(program, &settings, sent - loaded).await?);
        loaded = sent;
    }
    let counted = streaming.server.awake(async |server| server.check_analytics().await).await?;
    ensure!(counted == loaded, "{loaded} clicks were sent, and the report has {counted}");
    eprintln!("All {loaded} clicks as one backlog");
    let afresh = [format!("--click-bus={bus}&group={}", unique("bench")), analytics()?];
    let whole = worker::drain(program, &afresh, loaded).await?;

    println!("| | This | Peer | Ratio (range) | Target |\n|---|---|---|---|---|");
    let cpu = "CPU per redirect with Kafka, to SQLite, µs";
    compare(cpu, &pairs, Run::cpu_microseconds, Target::AtMost(1.0));
    compare("Redirect p99, ms", &pairs, Run::p99_milliseconds, Target::None);
    let to_node = |name, figure: fn(&worker::Drain) -> f64, target| {
        let rounds = drains.iter().zip(&pairs);
        compare_figures(
            name,
            rounds.map(|(it, pair)| (figure(it), pair.hopwell.per_second())),
            target,
        );
    };
    let rate = "A worker's events a second, to that node's redirects";
    to_node(rate, |drain| drain.per_second, Target::AtLeast(1.0));
    to_node(
        "The same for each second of the worker's CPU",
        |drain| drain.per_cpu_second,
        Target::None,
    );
    let memory = format!("A worker's peak MB with a backlog of {loaded} clicks, to one round's");
    compare_figures(
        &memory,
        drains.iter().map(|it| (whole.peak_megabytes, it.peak_megabytes)),
        Target::None,
    );
    Ok(())
}

impl Contender {
    async fn start(options: &Options, program: &Path, dir: &Path, more: &[String]) -> Result<Self> {
        let audience = Audience::new();
        fs::create_dir(dir)?;
        fs::write(dir.join("places.mmdb"), audience.database())?;
        let settings: Vec<_> = more.iter().map(String::as_str).chain(ALL_ANALYTICS).collect();
        let server = Hopwell::start(program, dir, &settings).await?;
        let links = server.create_links(options.links).await?;
        check_redirects(&server.url, &links).await?;
        let contender = Self { load: Load::redirects(dir, &links, &audience)?, server };
        contender.measure(WARM_UP_SECONDS).await.map(|_| contender)
    }

    async fn measure(&self, seconds: u64) -> Result<Run> {
        self.server
            .awake(async |server| measure(server, &self.load, seconds, CLICKS_STORED).await)
            .await
    }
}
