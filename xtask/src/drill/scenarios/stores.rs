use anyhow::{Context, Result};

use super::*;
use crate::engines::{Ring, follow_postgres, query_postgres};

pub async fn store_down(setup: &Setup) -> Result<()> {
    let (mut postgres, database) = postgres()?;
    let site = Site::start(setup, 2, &[database, SMALL_CACHE.into()]).await?;
    let mut stage = Stage::begin(setup, site, STEADY).await?;
    stage.traffic.pause_edits().await;
    stage.phase("before").await;
    postgres.instance.crash()?;
    stage.traffic.resume_edits();
    stage.phase("down").await;
    postgres.instance.revive()?;
    stage.recovery().await?;
    stage.phase("after").await;

    let report = stage.finish().await?;
    report.none_fail(ALL, &["before", "after"])?;
    report.none_fail(&[Kind::HotVisit], &["down"])?;
    report.some_are_refused(&[Kind::Visit], "down")?;
    report.some_are_refused(WRITES, "down")
}

pub async fn failover(setup: &Setup) -> Result<()> {
    let (mut primary, _) = postgres()?;
    let standby = Private::with("postgres-standby", |it| follow_postgres(it, &primary.url))?;
    // Only a synchronous standby has every commit that was acknowledged.
    query_postgres(&primary.url, "ALTER SYSTEM SET synchronous_standby_names = '*'")?;
    query_postgres(&primary.url, "SELECT pg_reload_conf()")?;
    let (_, of_standby) = standby.url.rsplit_once('@').context("the URL has no user")?;
    let (of_primary, _) = primary.url.rsplit_once('/').context("the URL has no database")?;
    let settings = [format!("--database={of_primary},{of_standby}"), SMALL_CACHE.into()];
    let mut stage = Stage::begin(setup, Site::start(setup, 2, &settings).await?, STEADY).await?;
    stage.traffic.pause_edits().await;
    stage.phase("before").await;
    primary.instance.crash()?;
    stage.phase("no primary").await;
    query_postgres(&standby.url, "SELECT pg_promote()")?;
    stage.recovery().await?;
    stage.traffic.resume_edits();
    stage.phase("after").await;

    let report = stage.finish().await?;
    report.none_fail(ALL, &["before", "after"])?;
    report.none_fail(&[Kind::HotVisit], &["no primary"])?;
    report.some_are_refused(&[Kind::Visit], "no primary")
}

pub async fn cassandra_server(setup: &Setup) -> Result<()> {
    let (mut servers, (_postgres, database)) = (Ring::of(&["one"; 3])?.start()?, postgres()?);
    let hosts: Vec<_> = servers.iter().map(|server| server.url.as_str()).collect();
    let link_store = format!("--link-store=cassandra://{}?replication=one:3", hosts.join(","));
    let site = Site::start(setup, 2, &[database, link_store, SMALL_CACHE.into()]).await?;
    // The load is light, because three servers use most of two cores.
    let load = Load { links: 3_000, visits: 300, creates: 5, aliases: 2, edits: 2, ..STEADY };
    let mut stage = Stage::begin(setup, site, load).await?;
    stage.phase("before").await;
    servers[0].instance.crash()?;
    stage.phase("just dead").await;
    stage.phase("dead").await;
    servers[0].instance.revive()?;
    let log = servers[0].instance.dir.join("cassandra.log");
    let is_up = async |_: &Stage| Ok(std::fs::read_to_string(&log)?.contains("Startup complete"));
    stage.phase_until("starting again", is_up).await?;
    stage.phase("after").await;
    stage.finish().await?.none_ever_fail(ALL)
}
