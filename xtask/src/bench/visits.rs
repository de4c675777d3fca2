//! Visits as browsers make them, with a new connection for each redirect, against nginx.

mod client;

use std::{fs, net::SocketAddr, path::Path, time::Duration};

use anyhow::{Result, ensure};
use client::{Client, Protocol};
use hopwell_testkit::self_signed;

use super::{
    ALL_ANALYTICS, CLICKS_STORED, Options, figures::Target, nginx::Nginx, results::compare_figures,
};
use crate::{
    audience::Audience,
    hopwell::Hopwell,
    process::{Process, free_address},
};

pub async fn run(options: &Options, program: &Path, dir: &Path) -> Result<()> {
    let dir = &dir.join("visits");
    fs::create_dir(dir)?;
    let (audience, pair) = (Audience::new(), self_signed(&["localhost"]));
    fs::write(dir.join("places.mmdb"), audience.database())?;
    fs::write(dir.join("tls.pem"), format!("{}{}", pair.chain, pair.key))?;
    let links = Hopwell::start(program, dir, &[]).await?.create_links(options.links).await?;
    let (ours, theirs) = (free_address()?, free_address()?);
    let listen = format!("--https-listen={ours}");
    let https = [
        &listen,
        "--public-url=https://localhost",
        "--tls-cert=tls.pem",
        "--tls-key=tls.pem",
        "--trusted-proxies=127.0.0.0/8",
    ];
    let hopwell = Hopwell::start(program, dir, &[&ALL_ANALYTICS[..1], &https].concat()).await?;
    let nginx = Nginx::start(dir, &links, Some(theirs)).await?;

    println!(
        "| CPU per visit, µs | Hopwell | nginx | Ratio (range) | Target |\n|---|---|---|---|---|"
    );
    let mut visits = 0;
    for (name, protocol, addresses, limit) in [
        ("Plain HTTP/1.1", Protocol::Plain, [hopwell.address, nginx.address], 1.0),
        ("TLS and HTTP/1.1", Protocol::Tls, [ours, theirs], 0.55),
        ("TLS and HTTP/2", Protocol::Http2, [ours, theirs], 0.55),
    ] {
        let client = Client::new(protocol, &pair.chain, &links, &audience)?;
        let load = async |server: &Process, address: SocketAddr| {
            anyhow::Ok((server.cpu_time()?, client.run(address, options.seconds).await?))
        };
        let microseconds = |server: &Process, (before, visits): (Duration, u64)| {
            anyhow::Ok((server.cpu_time()? - before).as_secs_f64() * 1e6 / visits as f64)
        };
        let mut pairs = Vec::new();
        // The first pair warms the caches.
        for _ in 0..=options.pairs {
            let peer = microseconds(&nginx.process, load(&nginx.process, addresses[1]).await?)?;
            nginx.discard_log()?;
            let own = load(&hopwell.process, addresses[0]).await?;
            hopwell.drain().await?;
            visits += own.1;
            pairs.push((microseconds(&hopwell.process, own)?, peer));
        }
        compare_figures(name, pairs[1..].iter().copied(), Target::AtMost(limit));
    }
    let stored = hopwell.metric(CLICKS_STORED).await?;
    ensure!(stored == visits, "{stored} clicks were stored for {visits} visits");
    println!();
    hopwell.check_analytics().await.map(drop)
}
