//! Several statements that take effect together.

use std::{ops::Deref, time::Duration};

use hopwell_core::ports::{StoreError, StoreResult};

use crate::pool::Connection;

/// Dropping it rolls it back.
#[must_use]
pub struct Transaction(Connection);

impl Transaction {
    pub(crate) async fn begin(
        mut connection: Connection,
        isolation: &str,
        deadline: Duration,
    ) -> StoreResult<Self> {
        // The server keeps time too, so that a node that vanishes does not keep its locks.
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

    /// Waits until no other transaction on this database holds the lock of this name, and holds it
    /// to the end. Statements after this one see what the last holder wrote.
    pub async fn lock(&self, name: &str) -> StoreResult<()> {
        let sql = "SELECT pg_advisory_xact_lock(hashtextextended('hopwell ' || $1, 0))";
        self.execute(sql, &[&name]).await.map(drop)
    }

    /// What it wrote is durable when this returns.
    pub async fn commit(mut self) -> StoreResult<()> {
        // The server would answer with a rollback, and no error.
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
