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
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// The start of the body.
    pub text: String,
}
