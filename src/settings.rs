//! The server's settings, read once and checked before anything is opened.

mod engines;
mod safety;
mod sources;
mod table;
mod values;

use std::{
    net::SocketAddr,
    path::{self, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
pub use engines::Engines;
use hopwell_core::{KeySecret, PublicUrl, mint::LengthPolicy};
use hopwell_service::{edge::EdgeConfig, links::CreateRates, safety::SafetyConfig};
use hopwell_web::{Limits, Proxies};
use sources::Sources;
pub use sources::{Flags, warn_of_unknown_variables};
use tracing::level_filters::LevelFilter;
pub use values::positive_duration;

use crate::backends::BackupPlace;

pub struct Settings {
    pub listen: SocketAddr,
    pub public_url: Option<PublicUrl>,
    pub data_dir: PathBuf,
    pub admin_key: Option<KeySecret>,
    pub code_length: LengthPolicy,
    pub default_ttl: Option<Duration>,
    pub expired_retention: Option<Duration>,
    pub create_rates: Option<CreateRates>,
    pub anonymous: bool,
    pub anonymous_aliases: bool,
    pub scanner_defence: bool,
    pub safety: SafetyConfig,
    pub cache_bytes: u64,
    pub click_retention: Option<Duration>,
    pub spool_bytes: u64,
    pub backup_dir: Option<BackupPlace>,
    pub backup_every: Option<Duration>,
    pub backup_keep: usize,
    pub engines: Engines,
    pub edge: EdgeConfig,
    pub edge_log_listen: Option<SocketAddr>,
    pub store_timeout: Duration,
    pub limits: Limits,
    pub geoip: Option<PathBuf>,
    pub proxies: Proxies,
    pub log_level: LevelFilter,
    pub log_format: LogFormat,
}

#[derive(Clone, Copy)]
pub enum LogFormat {
    Text,
    Json,
}

impl Settings {
    pub fn load(flags: &Flags) -> Result<Self> {
        let sources = Sources::gather(flags)?;
        let min_length =
            sources.get("code_min_length", values::within(LengthPolicy::MIN_LENGTHS))?;
        let density = sources.get("code_max_density", values::within(LengthPolicy::DENSITIES))?;
        let (data_dir, engines): (PathBuf, _) =
            (sources.get("data_dir", values::parsed)?, Engines::read(&sources)?);
        let beside_data =
            engines.are_all_in_data_dir().then(|| BackupPlace::Disk(data_dir.join("backups")));
        Ok(Self {
            listen: sources.get("listen", values::address)?,
            public_url: sources.optional("public_url", values::parsed)?,
            data_dir,
            admin_key: sources.optional("admin_key", values::parsed)?,
            code_length: LengthPolicy::new(min_length, density).context("bad code settings")?,
            default_ttl: sources.get("default_ttl", values::or_off(values::positive_duration))?,
            expired_retention: sources.get("expired_retention", values::duration_or_forever)?,
            create_rates: safety::create_rates(&sources)?,
            anonymous: sources.get("anonymous", values::switch)?,
            anonymous_aliases: sources.get("anonymous_aliases", values::switch)?,
            scanner_defence: sources.get("scanner_defence", values::switch)?,
            safety: safety::config(&sources)?,
            cache_bytes: sources.get("cache_size", values::size)?,
            click_retention: sources.get("click_retention", values::retention)?,
            spool_bytes: sources.get("spool_size", values::size)?,
            backup_dir: sources
                .optional("backup_dir", values::or_off(values::parsed))?
                .unwrap_or(beside_data),
            backup_every: sources.get("backup_every", values::or_off(values::positive_duration))?,
            backup_keep: sources.get("backup_keep", values::within(1..=10_000))?,
            engines,
            edge: engines::edge(&sources)?,
            edge_log_listen: sources.get("edge_log_listen", values::or_off(values::address))?,
            store_timeout: sources.get("store_timeout", values::timeout)?,
            limits: Limits {
                connections: sources.get("max_connections", values::within(1..=1_000_000))?,
                client_timeout: sources.get("client_timeout", values::timeout)?,
            },
            geoip: sources.get("geoip", values::or_off(values::parsed))?,
            proxies: Proxies::new(
                sources.get("trusted_proxies", values::list(values::network))?,
                sources.get("country_header", values::list(values::header_name))?,
            ),
            log_level: sources.get("log_level", values::parsed)?,
            log_format: sources.get("log_format", values::log_format)?,
        })
    }

    /// For a person, who may be in another directory.
    pub fn data_dir_in_full(&self) -> String {
        path::absolute(&self.data_dir).as_ref().unwrap_or(&self.data_dir).display().to_string()
    }

    pub fn must_allow_backups(&self) -> Result<()> {
        ensure!(
            self.engines.are_all_in_data_dir(),
            "Hopwell's backups cover only SQLite; with database or link_store set, leave backup_dir \
             out and use the engine's own tools, such as pg_dump"
        );
        Ok(())
    }
}
