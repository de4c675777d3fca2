use async_trait::async_trait;
use jiff::Timestamp;

use crate::{JobId, ports::StoreResult};

/// The durable job queue.
#[async_trait]
pub trait Jobs: Send + Sync {
    /// Adds each job, or updates the payload, due time and attempts of the job with its id.
    async fn put_jobs(&self, jobs: &[Job]) -> StoreResult<()>;

    /// Returns the jobs of a kind that are due at or before `now`, the longest due first.
    async fn due_jobs(&self, kind: &str, now: Timestamp, limit: usize) -> StoreResult<Vec<Job>>;

    /// Removes each job, unless it has been given another due time.
    async fn remove_jobs(&self, jobs: &[Job]) -> StoreResult<()>;

    /// Removes the jobs whose kind starts with `prefix` and that expire at or before `now`, and
    /// returns their number.
    async fn remove_expired_jobs(&self, prefix: &str, now: Timestamp) -> StoreResult<u64>;

    /// Returns the kinds that start with `prefix`, and have a job that is due at or before `now`.
    /// The work does not grow with the number of jobs.
    async fn due_kinds(&self, prefix: &str, now: Timestamp) -> StoreResult<Vec<String>>;

    /// Returns the number of a kind's jobs, and the bytes of their payloads.
    async fn backlog(&self, kind: &str) -> StoreResult<(u64, u64)>;

    /// Counts the jobs whose kind starts with `prefix`.
    async fn count_jobs(&self, prefix: &str) -> StoreResult<u64>;
}

/// A job's times are in whole microseconds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    pub id: JobId,
    pub kind: String,
    /// JSON, in the stored format of the job's kind.
    pub payload: String,
    pub due_at: Timestamp,
    /// How many times the job has failed.
    pub attempts: u32,
    /// A job without an expiry is retried until it succeeds.
    pub expires_at: Option<Timestamp>,
}
