use async_trait::async_trait;
use hopwell_core::ports::{Job, Jobs, StoreResult};
use jiff::Timestamp;

use crate::{Lane, Row, SqlDirectory, Statement, driver::sql};

const HAS_PREFIX: &str = "substr(kind, 1, length($1)) = $1";

#[async_trait]
impl Jobs for SqlDirectory {
    async fn put_jobs(&self, jobs: &[Job]) -> StoreResult<()> {
        self.write(None, put(jobs)).await
    }

    async fn due_jobs(&self, kind: &str, now: Timestamp, limit: usize) -> StoreResult<Vec<Job>> {
        let query = "SELECT id, kind, payload, due_at, attempts, expires_at FROM jobs
                     WHERE kind = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT $3";
        self.all(Lane::Write, sql(query, &[&kind, &now, &limit]), job).await
    }

    async fn remove_jobs(&self, jobs: &[Job]) -> StoreResult<()> {
        let remove = "DELETE FROM jobs WHERE id = $1 AND due_at = $2";
        self.write(None, in_order_of_ids(jobs, |job| sql(remove, &[&job.id, &job.due_at]))).await
    }

    async fn remove_expired_jobs(&self, prefix: &str, now: Timestamp) -> StoreResult<u64> {
        let expired = format!("FROM jobs WHERE {HAS_PREFIX} AND expires_at <= $2");
        let remove = sql(format!("DELETE {expired}"), &[&prefix, &now]).on_postgres(format!(
            "DELETE FROM jobs WHERE id = ANY(ARRAY(SELECT id {expired} FOR UPDATE SKIP LOCKED))"
        ));
        self.write_bulk(remove).await
    }

    async fn due_kinds(&self, prefix: &str, now: Timestamp) -> StoreResult<Vec<String>> {
        // This skips from kind to kind along the index.
        let query = "
            WITH RECURSIVE kinds (name) AS (
                SELECT min(kind) FROM jobs WHERE kind >= $1
                UNION ALL
                SELECT (SELECT min(kind) FROM jobs WHERE kind > name) FROM kinds WHERE name < $2
            )
            SELECT name FROM kinds
            WHERE name < $2 AND (SELECT min(due_at) FROM jobs WHERE kind = name) <= $3";
        let end = format!("{prefix}{}", char::MAX);
        self.all(Lane::Write, sql(query, &[&prefix, &end, &now]), Row::take).await
    }

    async fn backlog(&self, kind: &str) -> StoreResult<(u64, u64)> {
        let query =
            "SELECT count(*), coalesce(sum(octet_length(payload)), 0) FROM jobs WHERE kind = $1";
        self.one(Lane::Bulk, sql(query, &[&kind]), |row| Ok((row.take()?, row.take()?))).await
    }

    async fn count_jobs(&self, prefix: &str) -> StoreResult<u64> {
        let query = sql(format!("SELECT count(*) FROM jobs WHERE {HAS_PREFIX}"), &[&prefix]);
        self.one(Lane::Bulk, query, Row::take).await
    }
}

/// Returns the steps that queue the jobs.
pub(crate) fn put(jobs: &[Job]) -> Vec<Statement> {
    let upsert = "INSERT INTO jobs VALUES ($1, $2, $3, $4, $5, $6)
                  ON CONFLICT (id) DO UPDATE SET payload = $3, due_at = $4, attempts = $5";
    in_order_of_ids(jobs, |Job { id, kind, payload, due_at, attempts, expires_at }| {
        sql(upsert, &[id, kind, payload, due_at, attempts, expires_at])
    })
}

/// Two writes that lock their rows in the same order cannot deadlock.
fn in_order_of_ids(jobs: &[Job], step: impl Fn(&Job) -> Statement) -> Vec<Statement> {
    let mut jobs = Vec::from_iter(jobs);
    jobs.sort_by_key(|job| job.id);
    jobs.into_iter().map(step).collect()
}

fn job(row: &mut Row) -> StoreResult<Job> {
    Ok(Job {
        id: row.take()?,
        kind: row.take()?,
        payload: row.take()?,
        due_at: row.take()?,
        attempts: row.take()?,
        expires_at: row.take()?,
    })
}
