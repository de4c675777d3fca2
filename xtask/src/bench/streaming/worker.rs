//! One worker, on the server's core, that works off a backlog.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::bench::{hopwell::Hopwell, process::until_core_is_idle};

const CLICKS: &str = "hopwell_worker_clicks_total{into=\"analytics\"}";
const MAX_DRAIN_TIME: Duration = Duration::from_secs(1_800);

pub struct Drain {
    pub per_second: f64,
    pub per_cpu_second: f64,
    pub peak_megabytes: f64,
}

/// The time includes the worker's start. Afterwards this waits for ClickHouse's merges.
pub async fn drain(program: &Path, settings: &[String], clicks: u64) -> Result<Drain> {
    let began = Instant::now();
    let worker = Hopwell::start_worker(program, settings).await?;
    while worker.metric(CLICKS).await? < clicks {
        ensure!(began.elapsed() < MAX_DRAIN_TIME, "the worker did not finish");
        sleep(Duration::from_millis(100)).await;
    }
    let drain = Drain {
        per_second: clicks as f64 / began.elapsed().as_secs_f64(),
        per_cpu_second: clicks as f64 / worker.process.cpu_time()?.as_secs_f64(),
        peak_megabytes: worker.process.peak_resident_bytes()? as f64 / 1e6,
    };
    worker.process.signal("TERM")?;
    until_core_is_idle().await.map(|()| drain)
}
