//! Blocklists that others keep, read as a stream from a file or a URL.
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

/// Takes a path, or an http(s) URL that may end in `#Auth-Key=SECRET`. It does no I/O.
pub fn open(source: &str) -> Result<Arc<dyn ThreatFeed>, SourceError> {
    let source = source.trim();
    Ok(if is_url(source) {
        Arc::new(RemoteFeed::new(source)?)
    } else {
        Arc::new(FileFeed::new(source)?)
    })
}

/// A mistyped URL counts too. As a path, its key might become its name.
fn is_url(source: &str) -> bool {
    let source = source.to_ascii_lowercase();
    let has_parameter = source.split_once(['?', '#']).is_some_and(|(_, end)| end.contains('='));
    has_parameter
        || source.contains("://")
        || ["http:", "https:"].iter().any(|s| source.starts_with(s))
}

#[cfg(test)]
mod tests;
