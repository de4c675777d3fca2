//! The settings that move parts of a deployment to servers of their own.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Result, ensure};
use hopwell_core::InvalidValue;
use hopwell_edge::EdgeUrl;
use hopwell_service::edge::EdgeConfig;

use super::{Sources, values};
use crate::backends::{
    ArchiveUrl, CassandraUrl, ClickHouseUrl, CoordinatorUrl, KafkaUrl, PostgresUrl, ValkeyUrl,
};

const MAX_EDGE_TTL_DAYS: u64 = 30;

#[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "they are read to be refused"))]
pub struct Engines {
    pub database: Option<PostgresUrl>,
    pub replicas: Vec<PostgresUrl>,
    pub link_store: Option<CassandraUrl>,
    pub shared_cache: Option<ValkeyUrl>,
    pub coordinator: Option<CoordinatorUrl>,
    pub click_bus: Option<KafkaUrl>,
    pub analytics: Option<ClickHouseUrl>,
    pub archive: Option<ArchiveUrl>,
    pub archive_every: Duration,
    pub worker_listen: Option<SocketAddr>,
}

impl Engines {
    pub(super) fn read(sources: &Sources) -> Result<Self> {
        let engines = Self {
            database: sources.get("database", values::or_off(values::parsed))?,
            replicas: sources.get("database_replicas", values::urls(values::parsed))?,
            link_store: sources.get("link_store", values::or_off(values::parsed))?,
            shared_cache: sources.get("shared_cache", values::or_off(values::parsed))?,
            coordinator: sources.get("coordinator", values::or_off(values::parsed))?,
            click_bus: sources.get("click_bus", values::or_off(values::parsed))?,
            analytics: sources.get("analytics", values::or_off(values::parsed))?,
            archive: sources.get("archive", values::or_off(values::parsed))?,
            archive_every: sources.get("archive_every", values::positive_duration)?,
            worker_listen: sources.optional("worker_listen", values::address)?,
        };
        ensure!(
            engines.replicas.is_empty() || engines.database.is_some(),
            "database_replicas needs database, their primary"
        );
        Ok(engines)
    }

    /// Whether data_dir holds all that a backup needs.
    pub fn are_all_in_data_dir(&self) -> bool {
        self.database.is_none() && self.link_store.is_none()
    }
}

pub(super) fn edge(sources: &Sources) -> Result<EdgeConfig> {
    let ttl = |text: &str| {
        let ttl = if text == "0" { Default::default() } else { values::duration(text)? };
        let is_short = ttl.as_secs() <= MAX_EDGE_TTL_DAYS * 86_400;
        ensure!(is_short, "it can be {MAX_EDGE_TTL_DAYS} days at most");
        ensure!(ttl.is_zero() || ttl.as_secs() > 0, "give 0s, or a second at least");
        Ok(ttl)
    };
    let connect = |text: &str| {
        let url: Result<EdgeUrl, InvalidValue> = text.parse();
        Ok(hopwell_edge::connect(&url?)?)
    };
    Ok(EdgeConfig {
        ttl: sources.get("edge_ttl", values::or_off(ttl))?.unwrap_or_default(),
        purged: sources.get("edge_purge", values::urls(connect))?,
    })
}
