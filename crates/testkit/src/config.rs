//! The service's configuration for tests and fuzz targets.

use std::{sync::Arc, time::Duration};

use hopwell_core::{Rate, Scheme, mint::LengthPolicy};
use hopwell_service::{Config, safety::SafetyConfig};

const HOUR: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);

/// Returns a configuration with long timeouts, no limit on creating links and no outside services.
/// A test changes the fields that it is about.
pub fn service_config() -> Config {
    Config {
        public_url: "https://sho.rt".parse().unwrap(),
        code_length: LengthPolicy::new(7, 1e-6).unwrap(),
        default_ttl: None,
        expired_retention: None,
        create_rates: None,
        anonymous: false,
        anonymous_aliases: false,
        sign_in: Default::default(),
        mailer: None,
        outbound: Arc::new(hopwell_outbound::Client::new(Vec::new(), Arc::new(|_| Ok(Vec::new())))),
        link_json: |view, _| serde_json::json!({ "short_code": view.link.key.code.as_str() }),
        certificates: None,
        audit_retention: Some(365 * DAY),
        scanner_defence: true,
        safety: SafetyConfig {
            threat_feeds: Vec::new(),
            threat_feed_refresh: HOUR,
            allowlist: Vec::new(),
            schemes: Scheme::web(),
            threat_services: Vec::new(),
            safe_browsing_quota: 10_000,
            scan_timeout: HOUR,
            hold_unscanned: false,
            rescan_every: DAY,
            rescan_rate: Rate::new(2_000, 1),
            remote_rescan_rate: Some(Rate::new(100, 3_600)),
            reports_to_warn: Some(3),
        },
        watchdog: None,
        backups: None,
        data_dir: "/data".into(),
        cache_bytes: 1 << 24,
        edge: Default::default(),
        click_retention: None,
        spool_bytes: 1 << 24,
        store_timeout: HOUR,
        places: None,
        countries_from_proxy: false,
    }
}
