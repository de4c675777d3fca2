use anyhow::{Result, ensure};
use tokio::task::JoinSet;

use super::*;
use crate::drill::traffic::{EDITED, HOT};

pub async fn coordinator_away(setup: &Setup, engine: &str) -> Result<()> {
    let ((_postgres, database), mut coordinator) = (postgres()?, Private::start(engine, "ids")?);
    let settings = [database, format!("--coordinator={}", coordinator.url), SMALL_CACHE.into()];
    let site = Site::start(setup, 2, &settings).await?;
    let mut stage =
        Stage::begin(setup, site, Load { links: 1_000, creates: 150, ..STEADY }).await?;
    let ids_left = async |stage: &Stage| stage.site.metric_of_each("hopwell_ids_left").await;
    stage.phase("before").await;
    coordinator.instance.crash()?;
    let one_is_low = async |it: &Stage| Ok(ids_left(it).await?.iter().any(|&left| left < 150));
    stage.phase_until("away, with ids in hand", one_is_low).await?;
    stage.phase_until("running out", async |it| Ok(ids_left(it).await? == [0, 0])).await?;
    stage.phase("spent").await;
    let is_noticed = stage.site.metric_of_each("hopwell_id_claim_failing").await? == [1, 1];
    coordinator.instance.revive()?;
    stage.recovery().await?;
    stage.phase("after").await;

    let report = stage.finish().await?;
    ensure!(is_noticed, "hopwell_id_claim_failing did not show it");
    report.none_ever_fail(VISITS)?;
    report.none_ever_fail(&[Kind::Alias, Kind::Edit])?;
    report.none_fail(ALL, &["before", "away, with ids in hand", "after"])?;
    report.some_are_refused(&[Kind::Create], "spent")
}

pub async fn frozen_node(setup: &Setup) -> Result<()> {
    let (_postgres, database) = postgres()?;
    let site = Site::start(setup, 2, &[database]).await?;
    let mut stage = Stage::begin(setup, site, Load { creates: 100, edits: 0, ..STEADY }).await?;
    let (awake, frozen) = (stage.direct(0)?, stage.direct(1)?);
    stage.phase("before").await;
    stage.site.nodes[1].server()?.process.signal("STOP")?;
    for link in HOT..HOT + EDITED {
        ensure!(awake.edit(link).await == Some(200), "the other node failed an edit");
    }
    stage.phase("frozen").await;
    // These requests queue in the frozen node's socket, so it answers them first.
    let mut waiting = JoinSet::new();
    for (link, frozen) in (HOT..HOT + EDITED).zip(vec![frozen; EDITED]) {
        waiting.spawn(async move { (frozen.visit(link).await, frozen.create(None).await.0) });
    }
    stage.phase("still frozen").await;
    stage.site.nodes[1].server()?.process.signal("CONT")?;
    let answers = waiting.join_all().await;
    stage.phase("after").await;

    let report = stage.finish().await?;
    report.none_ever_fail(VISITS)?;
    // nginx does not repeat a write that the node had already taken.
    report.none_fail(ALL, &["before", "after"])?;
    ensure!(answers == [(302, 201); EDITED], "on waking it gave {answers:?}");
    Ok(())
}
