//! Threat feeds: third-party blocklists, streamed from a file or a URL.
//!
//! This crate is internal: its interface may change in any release.

mod address;
mod content;
mod error;
mod file;
mod remote;

use std::sync::Arc;

use file::FileFeed;
use hopwell_core::ports::{SourceError, ThreatFeed};
use remote::RemoteFeed;

/// Opens a path, or an HTTP(S) URL that may end in `#Auth-Key=SECRET`. Does no I/O.
pub fn open(source: &str) -> Result<Arc<dyn ThreatFeed>, SourceError> {
    let source = source.trim();
    Ok(if is_url(source) {
        Arc::new(RemoteFeed::new(source)?)
    } else {
        Arc::new(FileFeed::new(source)?)
    })
}

/// A mistyped URL counts as a URL too. Treated as a path, its key could end up in the feed's name.
fn is_url(source: &str) -> bool {
    let source = source.to_ascii_lowercase();
    let has_parameter = source.split_once(['?', '#']).is_some_and(|(_, end)| end.contains('='));
    has_parameter
        || source.contains("://")
        || ["http:", "https:"].iter().any(|s| source.starts_with(s))
}

#[cfg(test)]
mod tests;
