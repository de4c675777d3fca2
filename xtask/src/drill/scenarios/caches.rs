use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::task::JoinSet;

use super::*;

const STAMPEDE: usize = 500;

pub async fn shared_cache(setup: &Setup) -> Result<()> {
    let ((_postgres, database), mut valkey) = (postgres()?, Private::start("valkey", "cache")?);
    let settings = [database, format!("--shared-cache={}", valkey.url), SMALL_CACHE.into()];
    let site = Site::start(setup, 2, &settings).await?;
    let mut stage = Stage::begin(setup, site, Load { visits: 4_000, ..STEADY }).await?;
    let hits = async |stage: &Stage| {
        stage.site.metric_of_each("hopwell_shared_cache_lookups_total{outcome=\"hit\"}").await
    };
    stage.phase("before").await;
    valkey.instance.crash()?;
    stage.phase("dead").await;
    let hits_when_dead = hits(&stage).await?;
    valkey.instance.revive()?;
    stage.phase("back, and empty").await;
    valkey.instance.signal("STOP")?;
    stage.phase("hanging").await;
    let hits_when_hanging = hits(&stage).await?;
    valkey.instance.signal("CONT")?;
    stage.phase("after").await;
    let hits_after = hits(&stage).await?;

    let report = stage.finish().await?;
    for (earlier, later) in
        [(&hits_when_dead, &hits_when_hanging), (&hits_when_hanging, &hits_after)]
    {
        ensure!(earlier.iter().zip(later).all(|(a, b)| a < b), "a node did not use it again");
    }
    report.none_ever_fail(ALL)?;
    report.p99_is_under(Duration::from_millis(20), &["dead", "hanging"])
}

pub async fn cold_node(setup: &Setup) -> Result<()> {
    let (_postgres, database) = postgres()?;
    let mut site = Site::without_running_nodes(setup, 2, &[database])?;
    site.start_node(0, &[]).await?;
    // Only one link is visited, so every read of the store is for that link.
    let viral = Load { links: 1, visits: 4_000, edits: 0, tries_new_links: false, ..STEADY };
    let mut stage = Stage::begin(setup, site, viral).await?;
    stage.phase("before").await;
    stage.site.start_node(1, &[]).await?;
    let (cold, mut stampede) = (stage.direct(1)?, JoinSet::new());
    for cold in vec![cold; STAMPEDE] {
        stampede.spawn(async move { cold.visit(0).await });
    }
    ensure!(stampede.join_all().await == [302; STAMPEDE], "the cold node failed a visitor");
    stage.phase("joining").await;
    stage.phase("after").await;
    let cold = &stage.site.nodes[1];
    let reads = cold.metric("hopwell_store_reads_total").await?
        + cold.metric("hopwell_links_prewarmed_total").await?;
    let served = cold.metric("hopwell_cache_lookups_total{outcome=\"hit\"}").await?;

    stage.finish().await?.none_ever_fail(ALL)?;
    println!("The new node read the link {reads} time(s), and served it {served} times.");
    ensure!(reads == 1 && served > STAMPEDE as u64, "it must read once, and be used by nginx");
    Ok(())
}
