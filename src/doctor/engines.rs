//! Makes one request to each further engine in the settings.

use std::{fmt::Display, io};

use anyhow::Result;
use hopwell_clickhouse::ClickHouse;
use hopwell_core::{Domain, ports::SharedCache};
use hopwell_kafka::KafkaSink;
use hopwell_postgres::pool::{Columns, Pool, PostgresUrl};
use hopwell_valkey::Valkey;
use jiff::Timestamp;

use super::{Report, TIMEOUT, in_time};
use crate::settings::Settings;

pub(super) async fn check(settings: &Settings, report: &mut Report) -> io::Result<()> {
    for url in &settings.database_replicas {
        probe(report, "Replica", url, async {
            Ok(Pool::replica(url, 1)?.query_one("SELECT 1", &[]).await?)
        })
        .await?;
    }
    if let Some(url) = &settings.link_store {
        let read = async { Ok(url.connect().await?.links().has_entries(&Domain::DEFAULT).await?) };
        probe(report, url.product(), url, read).await?;
    }
    if let Some(url) = &settings.shared_cache {
        probe(report, "Valkey", url, async { Ok(Valkey::new(url)?.get("doctor").await?) }).await?;
    }
    if let Some(url) = &settings.coordinator {
        probe(report, "Coordinator", "The server in coordinator", async {
            Ok(url.open()?.high_water_mark().await?)
        })
        .await?;
    }
    if let Some(url) = &settings.click_bus {
        probe(report, "Kafka", url, async { Ok(KafkaSink::new(url).connect().await?) }).await?;
    }
    if let Some(url) = &settings.analytics {
        let prepare = async { Ok(ClickHouse::new(url).prepare(TIMEOUT).await?) };
        probe(report, "ClickHouse", url, prepare).await?;
    }
    if let Some(url) = &settings.archive {
        probe(report, "Archive", url, async { Ok(hopwell_archive::open(url)?.days().await?) })
            .await?;
    }
    Ok(())
}

async fn probe<T>(
    report: &mut Report,
    engine: &str,
    url: impl Display,
    request: impl Future<Output = Result<T>>,
) -> io::Result<()> {
    match in_time(request).await {
        Ok(_) => report.ok(engine, format!("{url} answers.")),
        Err(error) => report.fail(engine, format!("{url} cannot be used: {}", error.root_cause())),
    }
}

pub(super) async fn postgres_time(url: &PostgresUrl) -> Result<Timestamp> {
    let query = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
    Ok(Timestamp::from_millisecond(Pool::primary(url, 1)?.query_one(query, &[]).await?.at(0)?)?)
}
