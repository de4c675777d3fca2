use async_trait::async_trait;
use hopwell_core::ports::{CertificateRecord, CertificateRecords, StoreResult, Write};

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

/// With this lock, revisions are committed in their order, so a poll skips none.
const LOCK: Option<&str> = Some("certificates");

#[async_trait]
impl CertificateRecords for SqlDirectory {
    async fn certificate_records(
        &self,
        after: u64,
        limit: usize,
    ) -> StoreResult<Vec<CertificateRecord>> {
        let query = "SELECT host, revision, state FROM certificates
                     WHERE revision > $1 ORDER BY revision LIMIT $2";
        self.all(Lane::Poll, sql(query, &[&after, &limit]), record).await
    }

    async fn put_certificate_record(
        &self,
        host: &str,
        state: &str,
        expected: Option<u64>,
    ) -> StoreResult<Write> {
        let is_unchanged = "SELECT 1 WHERE
            coalesce((SELECT revision FROM certificates WHERE host = $1), 0) = $2";
        let upsert = sql(
            "INSERT INTO certificates
             VALUES ($1, (SELECT coalesce(max(revision), 0) + 1 FROM certificates), $2)
             ON CONFLICT (host) DO UPDATE SET revision = excluded.revision, state = $2",
            &[&host, &state],
        );
        let check = expected.map(|revision| guard(is_unchanged, &[&host, &revision]));
        self.write_if(LOCK, Vec::from_iter(check.into_iter().chain([upsert]))).await
    }

    async fn remove_certificate_record(&self, host: &str) -> StoreResult<Write> {
        let remove = "DELETE FROM certificates
                      WHERE host = $1 AND revision < (SELECT max(revision) FROM certificates)";
        self.write_if(LOCK, [guard(remove, &[&host])]).await
    }
}

fn record(row: &mut Row) -> StoreResult<CertificateRecord> {
    Ok(CertificateRecord { host: row.take()?, revision: row.take()?, state: row.take()? })
}
