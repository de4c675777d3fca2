use std::time::Duration;

use async_trait::async_trait;

use crate::{Destination, InvalidValue};

/// The one HTTP client for addresses that users choose. It never reaches a private or special
/// address, unless the operator has allowed that one.
#[async_trait]
pub trait Outbound: Send + Sync {
    /// Fails if a request would be refused. A host that cannot be found now passes.
    async fn check(&self, url: &Destination) -> Result<(), InvalidValue>;

    /// Posts JSON, and follows no redirect. The error says why there is no answer.
    async fn post(
        &self,
        url: &Destination,
        headers: Vec<(&'static str, String)>,
        body: String,
    ) -> Result<Answer, String>;

    /// Sends a `GET`, and follows no redirect. The caller bounds the time by dropping the future or
    /// the body, and the size by reading no further.
    async fn get(&self, url: &Destination, accept: &'static str) -> Result<Download, FetchError>;

    /// Whether the name has any address.
    async fn resolves(&self, name: &str) -> bool;
}

pub struct Download {
    pub status: u16,
    pub location: Option<String>,
    /// The value of the header `Refresh`.
    pub refresh: Option<String>,
    /// In lower case, with its parameters.
    pub content_type: String,
    /// The server has compressed the body, although it was asked not to.
    pub is_gzipped: bool,
    pub retry_after: Option<Duration>,
    pub body: Box<dyn Body>,
}

#[async_trait]
pub trait Body: Send {
    /// Returns `None` at the end.
    async fn chunk(&mut self) -> Result<Option<Vec<u8>>, FetchError>;
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    /// The resolver says that the name does not exist.
    #[error("The host's name cannot be found.")]
    NoSuchHost,
    #[error("The site's certificate {0}.")]
    BadCertificate(&'static str),
    #[error("{0}")]
    Other(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// The start of the body.
    pub text: String,
}
