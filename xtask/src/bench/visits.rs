//! Visits as browsers make them, with a new connection for each redirect, against nginx.

use std::{fs, net::SocketAddr, path::Path, time::Duration};

use anyhow::{Result, ensure};
use hopwell_testkit::self_signed;

use super::{
    ALL_ANALYTICS, CLICKS_STORED, Options,
    figures::Target::{self, AtMost},
    generator::Generator,
    nginx::Nginx,
    results::compare_figures,
    wrk::Load,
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
    let links = Nginx::servable(links);
    Load::redirects(dir, &links, &audience)?;
    let generator = Generator::build(dir)?;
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

    let load = |server: &Process, address: SocketAddr, how: &str| {
        anyhow::Ok((server.cpu_time()?, generator.visits(address, options.seconds, how)?))
    };
    let on_nginx = |address, how| {
        let cost = microseconds(&nginx.process, load(&nginx.process, address, how)?)?;
        nginx.discard_log().map(|()| cost)
    };

    println!(
        "| CPU per visit, µs | Hopwell | nginx | Ratio (range) | Target |\n|---|---|---|---|---|"
    );
    let (mut visits, plain, secure) = (0, [hopwell.address, nginx.address], [ours, theirs]);
    for (name, how, addresses, target) in [
        ("Plain HTTP/1.1", "--protocol=plain", plain, AtMost(1.0)),
        ("TLS and HTTP/1.1", "--protocol=tls", secure, AtMost(0.55)),
        ("TLS and HTTP/2", "--protocol=http2", secure, AtMost(0.55)),
        ("TLS and HTTP/2, light load", "--protocol=http2 --light", secure, Target::None),
    ] {
        let mut pairs = Vec::new();
        // The first pair warms the caches.
        for _ in 0..=options.pairs {
            let peer = on_nginx(addresses[1], how)?;
            let own = load(&hopwell.process, addresses[0], how)?;
            hopwell.drain().await?;
            visits += own.1;
            pairs.push((microseconds(&hopwell.process, own)?, peer));
        }
        compare_figures(name, pairs[1..].iter().copied(), target);
    }
    let ((bare, address), how) = (generator.bare_server().await?, "--protocol=plain");
    let pair = |_| Ok((microseconds(&bare, load(&bare, address, how)?)?, on_nginx(plain[1], how)?));
    let pairs = (0..options.pairs).map(pair).collect::<Result<Vec<_>>>()?;
    compare_figures("A bare server, plain HTTP/1.1", pairs.into_iter(), Target::None);

    let stored = hopwell.metric(CLICKS_STORED).await?;
    ensure!(stored == visits, "{stored} clicks were stored for {visits} visits");
    println!();
    hopwell.check_analytics().await.map(drop)
}

/// Returns the CPU time for each visit since `before`.
fn microseconds(server: &Process, (before, visits): (Duration, u64)) -> Result<f64> {
    Ok((server.cpu_time()? - before).as_secs_f64() * 1e6 / visits as f64)
}
