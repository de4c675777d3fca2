use async_trait::async_trait;
use jiff::Timestamp;

use crate::{
    Domain, TokenHash,
    ports::{StoreResult, Write},
};

/// Carries a dashboard session over to a private domain. A pass begins as a one-time token, becomes
/// a cookie, and is removed with its session.
#[async_trait]
pub trait DomainPasses: Send + Sync {
    /// Adds a one-time token, and keeps the `max - 1` newest other passes of the session for this
    /// domain. Conflicts if the session has ended.
    async fn add_domain_pass(
        &self,
        token: TokenHash,
        session: TokenHash,
        domain: &Domain,
        expires_at: Timestamp,
        max: usize,
    ) -> StoreResult<Write>;

    /// Replaces the token with the cookie. Conflicts if the token is used, has expired, or is for
    /// another domain.
    async fn redeem_domain_pass(
        &self,
        token: TokenHash,
        cookie: TokenHash,
        domain: &Domain,
        now: Timestamp,
    ) -> StoreResult<Write>;

    /// Returns the session behind a cookie.
    async fn session_of_domain_pass(
        &self,
        cookie: TokenHash,
        domain: &Domain,
    ) -> StoreResult<Option<TokenHash>>;
}
