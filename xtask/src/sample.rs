//! A data directory with sample links and their past clicks.

mod links;
pub mod traffic;

use std::{fs, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use clap::Args;
use hopwell_core::{BatchId, ClickBatch, LinkRef, ports::Write, time::Clock};
use hopwell_service::accounts::Accounts;
use jiff::{SignedDuration, Timestamp};
pub use links::BUSIEST;

use crate::audience::Audience;

pub const KEY: &str = "a-key-for-sample-data-only";
pub const EMAIL: &str = "admin@example.com";
pub const PASSWORD: &str = "a password for sample data";

#[derive(Args)]
pub struct Options {
    /// A data directory that does not exist yet
    dir: PathBuf,
    /// How many clicks the busiest link gets. The k-th gets 1/k² of that
    #[arg(long, default_value_t = 40_000)]
    clicks: u32,
    /// How many days they are spread over, up to now
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..=3_650))]
    days: u16,
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    links: u32,
    /// How many clicks are stored at once. Few leave the file laid out as months of service would
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
}

struct Stopped(Timestamp);

impl Clock for Stopped {
    fn now(&self) -> Timestamp {
        self.0
    }

    fn uptime(&self) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}

pub async fn run(Options { dir, clicks, days, links, batch }: Options) -> Result<()> {
    ensure!(!dir.exists(), "{} exists already; name a new directory", dir.display());
    let start = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
    let ports = hopwell_sqlite::open(&dir)?;
    let accounts = Accounts::new(ports.directory.clone(), Arc::new(Stopped(start)));
    accounts.set_up(Some(&KEY.parse()?)).await?;
    accounts.reset_password(None, Some(EMAIL.parse()?), &PASSWORD.parse()?).await?;
    let owner =
        ports.directory.users().await?.first().context("there is no user")?.id.personal_workspace();

    let mut by_popularity = Vec::new();
    for rank in (0..links as usize).rev() {
        let link = links::sample(rank, owner, start)?;
        ensure!(ports.links.put_if_absent(&link).await? == Write::Applied, "a code is taken");
        by_popularity.push(LinkRef { id: link.id, key: link.key, owner: link.owner });
    }
    by_popularity.reverse();

    let audience = Audience::new();
    let mut traffic = traffic::clicks(&audience, by_popularity, clicks, start, days);
    loop {
        let clicks: Vec<_> = traffic.by_ref().take(batch.into()).collect();
        let Some(made_at) = clicks.last().map(|click| click.at) else { break };
        let batch = ClickBatch { id: BatchId::generate(), made_at, clicks };
        ports.click_sink.accept(Arc::new(batch)).await?;
        // This query makes the store do its deferred work.
        ports.analytics.top_links(start, 0).await?;
    }
    fs::write(dir.join("places.mmdb"), audience.database())?;

    let dir = dir.display();
    println!("hopwell serve --data-dir {dir} --geoip {dir}/places.mmdb");
    println!("Email: {EMAIL}\nPassword: {PASSWORD}\nAPI key: {KEY}");
    Ok(())
}
