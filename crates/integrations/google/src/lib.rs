//! Clients of Google's two URL reputation services, Safe Browsing and Web Risk.
//!
//! This crate is internal: its interface may change in any release.

mod api;
mod failure;
mod safe_browsing;
mod verdict;
mod web_risk;

use std::sync::Arc;

use hopwell_core::ports::{SourceError, ThreatService};
use safe_browsing::SafeBrowsing;
use url::Url;
use web_risk::WebRisk;

/// Safe Browsing v5, which is sent only four bytes of each hash of a destination.
/// `endpoint` replaces Google's origin, and may have a path.
pub fn safe_browsing(
    key: &str,
    endpoint: Option<&Url>,
) -> Result<Arc<dyn ThreatService>, SourceError> {
    Ok(Arc::new(SafeBrowsing::new(key, endpoint)?))
}

/// Web Risk, which is sent a destination without its user, port and fragment.
/// `endpoint` replaces Google's origin, and may have a path.
pub fn web_risk(key: &str, endpoint: Option<&Url>) -> Result<Arc<dyn ThreatService>, SourceError> {
    Ok(Arc::new(WebRisk::new(key, endpoint)?))
}

#[cfg(test)]
mod tests;
