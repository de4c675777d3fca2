//! A damaged batch in the spool is either detected, or can be spooled again and counted.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use hopwell_core::{BatchId, ClickBatch, ports::Ports};
use rusqlite::Connection;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::Target;

pub struct Spool {
    ports: Ports,
    file: Mutex<Connection>,
    runtime: Runtime,
    _dir: TempDir,
}

impl Spool {
    pub fn open() -> Result<Self> {
        let dir = TempDir::new()?;
        let ports = hopwell_sqlite::open(dir.path())?;
        let file = Connection::open(dir.path().join("spool.db"))?;
        file.execute_batch("PRAGMA synchronous = OFF")?;
        Ok(Self { ports, file: Mutex::new(file), runtime: Runtime::new()?, _dir: dir })
    }

    async fn take(&self) -> Result<Option<ClickBatch>> {
        let oldest = self.ports.spool.oldest().await?.context("the spool is empty")?;
        self.ports.spool.remove(oldest.number).await?;
        Ok(oldest.batch)
    }
}

impl Target for Spool {
    fn run(&self, input: &[u8]) -> Result<bool> {
        let file = self.file.lock().ok().context("an earlier run failed")?;
        file.execute("INSERT INTO batches VALUES (NULL, 1, ?)", [input])?;
        self.runtime.block_on(async {
            let Some(batch) = self.take().await? else { return Ok(false) };
            let batch = Arc::new(ClickBatch { id: BatchId::generate(), ..batch });
            self.ports.spool.push(batch.clone(), u64::MAX).await?;
            ensure!(self.take().await?.as_ref() == Some(&*batch), "it changed in the spool");
            let links: Vec<_> = batch.clicks.iter().map(|click| click.link.id).collect();
            self.ports.click_sink.accept(batch).await?;
            self.ports.analytics.lifetime_totals(&links).await?;
            Ok(true)
        })
    }
}
