use async_trait::async_trait;
use jiff::Timestamp;

use crate::{Strike, UserId, ports::StoreResult};

#[async_trait]
pub trait Strikes: Send + Sync {
    /// Replaces a strike with the same offence and subject, and keeps the user's `max` newest for
    /// the offence. Does nothing if the user is missing.
    async fn add_strike(&self, user: UserId, strike: &Strike, max: usize) -> StoreResult<()>;

    /// Returns one user's strikes after a time, or with `None` everybody's, newest first.
    async fn strikes(
        &self,
        user: Option<UserId>,
        since: Timestamp,
    ) -> StoreResult<Vec<(UserId, Strike)>>;

    /// Removes the user's strikes with this subject, or with `None` all of the user's strikes.
    async fn remove_strikes(&self, user: UserId, subject: Option<&str>) -> StoreResult<()>;
}
