//! The back ends of clicks.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use hopwell_clickhouse::{ClickHouse, ClickHouseUrl, Error};
use hopwell_core::ports::{Analytics, Archive, ClickSink, Ports};
use hopwell_kafka::{Group, KafkaSink};
use hopwell_postgres::clicks::{ClickSource, PostgresClicks};
use hopwell_service::worker::{ArchivePorts, WorkerPorts};
use hopwell_sqlite::ClicksFile;

use super::{PostgresUrl, cannot_use, checks};
use crate::settings::Settings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Replaces the database's click ports with ClickHouse and Kafka, if the settings name them.
pub(super) async fn override_ports(ports: &mut Ports, settings: &Settings) -> Result<()> {
    if let Some(url) = &settings.analytics {
        let clickhouse = open_clickhouse(url).await?;
        (ports.click_sink, ports.analytics) = (clickhouse.clone(), clickhouse);
    }
    if let Some(url) = &settings.click_bus {
        let (sink, url) = (Arc::new(KafkaSink::new(url)), url.clone());
        ports.click_sink = sink.clone();
        tokio::spawn(async move {
            if let Err(error) = sink.connect().await {
                tracing::warn!(%error, "{}; clicks wait in the spool", cannot_use(url, "click_bus"));
            }
        });
    }
    Ok(())
}

/// Only warns if ClickHouse is down or busy. A refusal means a wrong setting, and is an error.
async fn open_clickhouse(url: &ClickHouseUrl) -> Result<Arc<ClickHouse>> {
    let clickhouse = ClickHouse::new(url);
    match clickhouse.prepare(CONNECT_TIMEOUT).await {
        Err(error @ (Error::Unreachable(_) | Error::Failed(_))) => {
            tracing::warn!(%error, "{} yet", cannot_use(url, "analytics"));
        }
        other => other.with_context(|| cannot_use(url, "analytics"))?,
    }
    Ok(Arc::new(clickhouse))
}

/// Opens analytics, whether or not a server is running.
pub async fn open_analytics(settings: &Settings) -> Result<Arc<dyn Analytics>> {
    Ok(match (&settings.analytics, &settings.database) {
        (Some(url), _) => open_clickhouse(url).await?,
        (None, Some(url)) => Arc::new(open_postgres(url).await?),
        (None, None) => {
            checks::must_suit_data_dir(settings).await?;
            ClicksFile::open_analytics(&settings.data_dir)?
        }
    })
}

/// Opens the clicks in PostgreSQL or SQLite, ignoring the `analytics` setting.
pub async fn open_source(settings: &Settings) -> Result<Box<dyn ClickSource>> {
    if let Some(url) = &settings.database {
        return Ok(Box::new(open_postgres(url).await?));
    }
    checks::must_suit_data_dir(settings).await?;
    Ok(Box::new(ClicksFile::open(&settings.data_dir)?))
}

async fn open_postgres(url: &PostgresUrl) -> Result<PostgresClicks> {
    PostgresClicks::connect(url).await.with_context(|| cannot_use(url, "database"))
}

pub fn open_archive(settings: &Settings) -> Result<Option<Arc<dyn Archive>>> {
    let open = |url| hopwell_archive::open(url).with_context(|| cannot_use(url, "archive"));
    settings.archive.as_ref().map(open).transpose()
}

pub fn open_bus(settings: &Settings) -> Option<Arc<dyn ClickSink>> {
    Some(Arc::new(KafkaSink::new(settings.click_bus.as_ref()?)))
}

pub async fn open_for_worker(settings: &Settings) -> Result<WorkerPorts> {
    let url = (settings.click_bus.as_ref())
        .context("a worker reads clicks from Kafka; set click_bus, as on the servers")?;
    let archive = open_archive(settings)?.map(|archive| ArchivePorts {
        bus: Arc::new(Group::of_archivers(url)),
        archive,
        every: settings.archive_every,
    });
    let analytics = open_analytics(settings).await?;
    Ok(WorkerPorts { bus: Arc::new(Group::of_workers(url)), analytics, archive })
}
