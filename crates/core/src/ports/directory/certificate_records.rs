use async_trait::async_trait;

use crate::ports::{StoreResult, Write};

/// Each host's certificate and the progress of its order, in a format of the service's own.
#[async_trait]
pub trait CertificateRecords: Send + Sync {
    /// Returns the records whose revision is above `after`, lowest first. Each node polls this.
    async fn certificate_records(
        &self,
        after: u64,
        limit: usize,
    ) -> StoreResult<Vec<CertificateRecord>>;

    /// Gives the record a revision above all others. With `expected`, it conflicts unless the record
    /// has that revision now. A missing record has the revision 0.
    async fn put_certificate_record(
        &self,
        host: &str,
        state: &str,
        expected: Option<u64>,
    ) -> StoreResult<Write>;

    /// Conflicts for the record with the highest revision, so that no revision is used twice.
    async fn remove_certificate_record(&self, host: &str) -> StoreResult<Write>;
}

/// It has no `Debug`, because the state holds a private key.
#[derive(Clone, PartialEq, Eq)]
pub struct CertificateRecord {
    pub host: String,
    pub revision: u64,
    pub state: String,
}
