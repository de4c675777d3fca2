//! The settings that the use cases need.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    PublicUrl,
    mint::LengthPolicy,
    ports::{Mailer, Outbound, Places},
};

use crate::{
    accounts::SignInConfig,
    backups::BackupConfig,
    certificates::CertificateSource,
    edge::EdgeConfig,
    links::{CreateRates, LinkView},
    safety::SafetyConfig,
    watchdog::WatchdogConfig,
};

#[derive(Clone)]
pub struct Config {
    pub public_url: PublicUrl,
    /// `None` unless this server speaks HTTPS itself.
    pub certificates: Option<CertificateSource>,
    pub code_length: LengthPolicy,
    pub default_ttl: Option<Duration>,
    /// `None` keeps expired links for ever.
    pub expired_retention: Option<Duration>,
    /// `None` lifts every limit on creating links.
    pub create_rates: Option<CreateRates>,
    pub anonymous: bool,
    pub anonymous_aliases: bool,
    pub sign_in: SignInConfig,
    pub mailer: Option<Arc<dyn Mailer>>,
    pub outbound: Arc<dyn Outbound>,
    /// Writes a link as the API does, for the events of webhooks.
    pub link_json: fn(LinkView, &PublicUrl) -> serde_json::Value,
    /// `None` keeps the audit log for ever.
    pub audit_retention: Option<Duration>,
    pub scanner_defence: bool,
    pub safety: SafetyConfig,
    /// `None` unless the server may fetch destinations.
    pub watchdog: Option<WatchdogConfig>,
    pub backups: Option<BackupConfig>,
    /// An absolute path, for the commands that administrators are shown.
    pub data_dir: String,
    pub cache_bytes: u64,
    pub edge: EdgeConfig,
    /// `None` keeps clicks for ever.
    pub click_retention: Option<Duration>,
    pub spool_bytes: u64,
    /// How long a redirect waits for the link store.
    pub store_timeout: Duration,
    pub places: Option<Arc<dyn Places>>,
    /// Whether a trusted proxy may report a visitor's country.
    pub countries_from_proxy: bool,
}
