//! The settings against abuse.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hopwell_core::{Pattern, ports::Feed};
use hopwell_service::{links::CreateRates, safety::SafetyConfig};
use reqwest::Url;

use super::{Sources, values};

pub(super) fn create_rates(sources: &Sources) -> Result<Option<CreateRates>> {
    let per_key = sources.get("create_rate", values::or_off(values::parsed))?;
    let per_address = sources.get("anonymous_rate", values::parsed)?;
    let total = sources.optional("total_create_rate", values::parsed)?;
    Ok(per_key.map(|per_key| CreateRates::new(per_key, per_address, total)))
}

pub(super) fn config(sources: &Sources) -> Result<SafetyConfig> {
    let endpoint = sources.optional("google_endpoint", web_address)?;
    let safe_browsing = |key: &str| Ok(hopwell_google::safe_browsing(key, endpoint.as_ref())?);
    let web_risk = |key: &str| Ok(hopwell_google::web_risk(key, endpoint.as_ref())?);
    let threat_services = [
        sources.optional("safe_browsing_key", safe_browsing)?,
        sources.optional("web_risk_key", web_risk)?,
    ];
    let host = |text: &str| Ok(Pattern::of_host_name(text)?);
    let feeds = |text: &str| feeds(text, sources.items("blocklist"));
    Ok(SafetyConfig {
        feeds: sources.get("blocklist", values::or_off(feeds))?.unwrap_or_default(),
        feed_refresh: sources.get("blocklist_refresh", values::positive_duration)?,
        allowlist: sources.get("allowlist", values::list(host))?,
        threat_services: threat_services.into_iter().flatten().collect(),
        safe_browsing_quota: sources.get("safe_browsing_quota", values::within(300..=u32::MAX))?,
        scan_timeout: sources.get("google_timeout", values::timeout)?,
        hold_unscanned: sources.get("hold_unscanned", values::switch)?,
        rescan_every: sources.get("rescan_every", values::positive_duration)?,
        rescan_rate: sources.get("rescan_rate", values::parsed)?,
        remote_rescan_rate: sources.get("google_rescan_rate", values::or_off(values::parsed))?,
        reports_to_warn: sources.get("reports_to_warn", values::or_off(values::within(1..=100)))?,
    })
}

/// In a text only commas and line ends part them, since a path may have spaces.
fn feeds(text: &str, items: Option<&[String]>) -> Result<Vec<Arc<dyn Feed>>> {
    let sources: Vec<_> = match items {
        Some(items) => items.iter().map(String::as_str).collect(),
        None => text.split([',', '\n']).collect(),
    };
    let sources = sources.into_iter().map(str::trim).filter(|source| !source.is_empty());
    let open = |(index, source)| {
        hopwell_threat_feeds::open(source).with_context(|| format!("feed number {}", index + 1))
    };
    sources.enumerate().map(open).collect()
}

fn web_address(text: &str) -> Result<Url> {
    let url: Url = values::parsed(text)?;
    ensure!(matches!(url.scheme(), "http" | "https"), "give an http or https address");
    Ok(url)
}
