//! How long one visitor waits for a link that is not in the node's memory.

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use reqwest::{Client, redirect::Policy};

use super::{MISSES, storage::Storage};
use crate::bench::{
    Link, Options, SETTLE, figures::Target, hopwell::Hopwell, results::compare_figures,
};

const VISITS_A_ROUND: usize = 1_000;
const SHARED_HITS: &str = "hopwell_shared_cache_lookups_total{outcome=\"hit\"}";

/// For each store, SQLite first, the sorted milliseconds of each round.
pub struct Misses(Vec<(&'static str, Vec<Vec<f64>>)>);

pub async fn measure(
    options: &Options,
    program: &Path,
    [sqlite, postgres, cassandra]: &[Storage; 3],
) -> Result<Misses> {
    let count = options.pairs * VISITS_A_ROUND as u32;
    let mut servers = Vec::new();
    for (name, storage, settings) in [
        (sqlite.name, sqlite, &[][..]),
        (postgres.name, postgres, &[]),
        (cassandra.name, cassandra, &["--shared-cache=none", "--data-dir=without-valkey"]),
        ("Valkey", cassandra, &[]),
    ] {
        let links = storage.serve(program, settings).await?.create_links(count).await?;
        servers.push((name, storage.serve(program, settings).await?, links));
    }
    tokio::time::sleep(SETTLE).await;

    let mut misses = Vec::from_iter(servers.iter().map(|(name, ..)| (*name, Vec::new())));
    for round in 0..options.pairs as usize {
        for ((_, server, links), (_, rounds)) in servers.iter().zip(&mut misses) {
            rounds.push(
                visit_each(server, &links[round * VISITS_A_ROUND..][..VISITS_A_ROUND]).await?,
            );
        }
    }
    for (name, server, _) in &servers {
        let (missed, shared) = (server.metric(MISSES).await?, server.metric(SHARED_HITS).await?);
        ensure!(missed >= count.into(), "only {missed} visits missed the cache on {name}");
        ensure!(*name != "Valkey" || shared >= count.into(), "Valkey answered only {shared}");
    }
    Ok(Misses(misses))
}

/// Visits the links in turn on one connection, and returns the sorted times in milliseconds.
pub async fn visit_each(server: &Hopwell, links: &[Link]) -> Result<Vec<f64>> {
    let client = Client::builder().no_proxy().redirect(Policy::none()).build()?;
    let mut times = Vec::new();
    for link in links {
        let began = Instant::now();
        let answer = client.get(format!("{}/{}", server.url, link.code)).send().await?;
        times.push(began.elapsed().as_secs_f64() * 1e3);
        ensure!(answer.status() == 302, "/{} gave {}", link.code, answer.status());
    }
    times.sort_by(f64::total_cmp);
    Ok(times)
}

impl Misses {
    pub fn print(&self) {
        let Some(((_, peer), others)) = self.0.split_first() else { return };
        for (what, percent) in [("median", 50), ("p99", 99)] {
            let at = VISITS_A_ROUND * percent / 100;
            for (name, rounds) in others {
                let pairs = rounds.iter().zip(peer).map(|(own, peer)| (own[at], peer[at]));
                compare_figures(&format!("A miss, {what}, ms, {name}"), pairs, Target::None);
            }
        }
    }
}
