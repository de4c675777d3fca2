use async_trait::async_trait;
use jiff::Timestamp;

use super::{StoreResult, Write};
use crate::{AbuseReport, BlocklistEntry, EntryId, LinkKey, ReportId, Strike, UserId};

/// The part of the directory that deals with abuse. Each operation is atomic.
#[async_trait]
pub trait Moderation: Send + Sync {
    /// Adds an entry unless one has its pattern, and returns the one that is then there.
    async fn add_entry(&self, entry: &BlocklistEntry) -> StoreResult<BlocklistEntry>;

    /// Newest first, from below an id.
    async fn entries(
        &self,
        below: Option<EntryId>,
        limit: usize,
    ) -> StoreResult<Vec<BlocklistEntry>>;

    /// Conflicts if there is no such entry.
    async fn remove_entry(&self, id: EntryId) -> StoreResult<Write>;

    /// Conflicts if that would pass a limit.
    async fn add_report(&self, report: &AbuseReport, limits: ReportLimits) -> StoreResult<Write>;

    /// Newest first, from below an id.
    async fn reports(&self, below: Option<ReportId>, limit: usize)
    -> StoreResult<Vec<AbuseReport>>;

    /// Newest first.
    async fn reports_of(&self, link: &LinkKey) -> StoreResult<Vec<AbuseReport>>;

    /// Those with the most reporters first, and then those that have waited longest.
    async fn reported_links(&self, limit: usize) -> StoreResult<Vec<LinkKey>>;

    /// How many links have reports. Counting stops at `most`.
    async fn count_reported_links(&self, most: usize) -> StoreResult<usize>;

    /// Gives the link that it was about, if it was there.
    async fn remove_report(&self, id: ReportId) -> StoreResult<Option<LinkKey>>;

    async fn remove_reports_of(&self, link: &LinkKey) -> StoreResult<()>;

    /// Replaces one with the same offence and subject, and keeps the `most` newest for the offence.
    /// It does nothing if the user is missing.
    async fn add_strike(&self, user: UserId, strike: &Strike, most: usize) -> StoreResult<()>;

    /// One user's, or with `None` everybody's, from after a time, newest first.
    async fn strikes(
        &self,
        user: Option<UserId>,
        since: Timestamp,
    ) -> StoreResult<Vec<(UserId, Strike)>>;

    /// Those with this subject, or with `None` all of the user's.
    async fn remove_strikes(&self, user: UserId, subject: Option<&str>) -> StoreResult<()>;

    /// Conflicts if the user is missing, retired or an administrator. One who is suspended already
    /// keeps the earlier time.
    async fn set_suspension(&self, user: UserId, since: Option<Timestamp>) -> StoreResult<Write>;

    /// What background work saved under a name, in a format of its own.
    async fn checkpoint(&self, name: &str) -> StoreResult<Option<Vec<u8>>>;

    async fn save_checkpoint(&self, name: &str, bytes: Vec<u8>) -> StoreResult<()>;

    /// Removes those whose names start with `prefix`, but for the ones named.
    async fn prune_checkpoints(&self, prefix: &str, kept: &[String]) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy)]
pub struct ReportLimits {
    pub per_reporter: usize,
    pub per_link: usize,
    pub in_all: usize,
}
