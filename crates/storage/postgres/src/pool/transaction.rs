//! Several statements that take effect together.

use std::{ops::Deref, time::Duration};

use hopwell_core::ports::{StoreError, StoreResult};

use crate::pool::Connection;

/// A transaction, which is rolled back if it is dropped.
#[must_use]
pub struct Transaction(Connection);

impl Transaction {
    pub(crate) async fn begin(
        mut connection: Connection,
        isolation: &str,
        deadline: Duration,
    ) -> StoreResult<Self> {
        // The server enforces the deadline too, so that a node that vanishes loses its locks.
        let limit = (deadline + Duration::from_secs(1)).as_millis().min(i32::MAX as u128);
        let begin = format!(
            "BEGIN ISOLATION LEVEL {isolation};
             SET LOCAL statement_timeout = {limit};
             SET LOCAL idle_in_transaction_session_timeout = {limit}"
        );
        connection.in_transaction = true;
        connection.batch(&begin).await?;
        Ok(Self(connection))
    }

    /// Takes the advisory lock of this name until the transaction ends. Later statements see what
    /// the previous holder wrote.
    pub async fn lock(&self, name: &str) -> StoreResult<()> {
        let sql = "SELECT pg_advisory_xact_lock(hashtextextended('hopwell ' || $1, 0))";
        self.execute(sql, &[&name]).await.map(drop)
    }

    /// Commits. The writes are durable when this returns.
    pub async fn commit(mut self) -> StoreResult<()> {
        // After a failed statement, `COMMIT` would roll back without reporting an error.
        if *self.0.has_failed.get_mut() {
            return Err(StoreError::unavailable("a statement of the transaction failed"));
        }
        self.0.batch("COMMIT").await?;
        self.0.in_transaction = false;
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}
