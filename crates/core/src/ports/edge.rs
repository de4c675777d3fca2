use std::time::Duration;

use async_trait::async_trait;

/// A CDN or a caching proxy in front of the nodes.
#[async_trait]
pub trait Edge: Send + Sync {
    /// Identifies the edge in the purge queue and in the log. It contains no secret.
    fn name(&self) -> &str;

    /// The maximum number of copies that one call to `purge` may name.
    fn batch_limit(&self) -> usize;

    /// The challenge text that the edge must fetch from our host before it sends its log there, if
    /// any.
    fn log_challenge(&self) -> Option<String>;

    /// Succeeds once the edge holds none of the copies, even if it never held them. The call has
    /// its own deadline, and waits as long as the edge's rate limit demands.
    async fn purge(&self, copies: &[EdgeCopy]) -> Result<(), EdgeError>;
}

/// A cached redirect, identified both by URL and by tag, since edges purge by one or the other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EdgeCopy {
    /// In lower case, and without a port.
    pub host: String,
    /// Percent-encoded, from its leading `/`.
    pub path: String,
    /// The value of its `Cache-Tag` and `Surrogate-Key` headers: ASCII letters, digits and `-`.
    pub tag: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct EdgeError {
    /// The message must contain no secret.
    pub cause: String,
    pub retry_after: Option<Duration>,
    /// The copies that were purged despite the error.
    pub purged: Vec<EdgeCopy>,
}

impl EdgeError {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), retry_after: None, purged: Vec::new() }
    }
}
