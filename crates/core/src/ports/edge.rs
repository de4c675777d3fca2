use std::time::Duration;

use async_trait::async_trait;

/// A cache in front of the nodes.
#[async_trait]
pub trait Edge: Send + Sync {
    /// Tells it from the others, in the queue and in the log. It holds no secret.
    fn name(&self) -> &str;

    /// The most copies that one call may name.
    fn batch_limit(&self) -> usize;

    /// What the edge must read from our host before it sends its log there, if anything.
    fn log_challenge(&self) -> Option<String>;

    /// Succeeds once the edge has none of them, also if it never had. It has a deadline of its
    /// own, and waits as long as the edge's rate limit demands.
    async fn purge(&self, copies: &[EdgeCopy]) -> Result<(), EdgeError>;
}

/// A cached redirect, in each of the ways that edges know one by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EdgeCopy {
    /// In lower case, and without a port.
    pub host: String,
    /// Percent-encoded, from its leading `/`.
    pub path: String,
    /// What its `Cache-Tag` and `Surrogate-Key` say: ASCII letters, digits and `-`.
    pub tag: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct EdgeError {
    /// It holds no secret.
    pub cause: String,
    pub retry_after: Option<Duration>,
    /// The copies of the call that are gone all the same.
    pub purged: Vec<EdgeCopy>,
}

impl EdgeError {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), retry_after: None, purged: Vec::new() }
    }
}
