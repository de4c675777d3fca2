//! A bounded set of connections, each made when it is first needed.

use std::time::Duration;

use deadpool::managed::{self, PoolError, QueueMode};
use hopwell_core::ports::{StoreError, StoreResult};
use tokio::time::timeout;
use tokio_postgres::{Row, config::TargetSessionAttrs};

use crate::pool::{Connection, Params, PostgresUrl, Transaction, connector::Connector};

const DEADLINE: Duration = Duration::from_secs(5);
/// How long a caller waits for a connection, beyond the time that it may take to make one.
const WAIT: Duration = Duration::from_secs(1);
const MAX_WAITING: usize = 4096;

/// Its clones share their connections.
#[derive(Clone)]
pub struct Pool {
    connections: managed::Pool<Connector>,
    deadline: Duration,
}

impl Pool {
    /// Up to `size` connections to the host that is the primary when each is made. Nothing is
    /// connected yet.
    pub fn primary(url: &PostgresUrl, size: usize) -> StoreResult<Self> {
        Self::new(Connector::new(url, TargetSessionAttrs::ReadWrite), size)
    }

    /// The same for any host that answers.
    pub fn replica(url: &PostgresUrl, size: usize) -> StoreResult<Self> {
        Self::new(Connector::new(url, TargetSessionAttrs::Any), size)
    }

    fn new(connector: Connector, size: usize) -> StoreResult<Self> {
        let builder = managed::Pool::builder(connector).max_size(size.max(1));
        let connections = builder.queue_mode(QueueMode::Lifo).build();
        Ok(Self { connections: connections.map_err(StoreError::unavailable)?, deadline: DEADLINE })
    }

    /// A pool like this with connections of its own, each of which first runs these `SET`s.
    pub fn with_settings(&self, settings: &str) -> StoreResult<Self> {
        let connector = self.connections.manager().with_settings(settings);
        Ok(Self::new(connector, self.connections.status().max_size)?.with_deadline(self.deadline))
    }

    /// The same connections, where a piece of work has this long instead of five seconds.
    pub fn with_deadline(&self, deadline: Duration) -> Self {
        Self { connections: self.connections.clone(), deadline }
    }

    /// A connection for one piece of work, whose deadline starts now.
    pub async fn get(&self) -> StoreResult<Connection> {
        let busy = || StoreError::unavailable("no connection to PostgreSQL came free in time");
        if self.connections.status().waiting >= MAX_WAITING {
            return Err(busy());
        }
        let patience = self.connections.manager().url.0.connect_timeout + WAIT;
        match timeout(patience, self.connections.get()).await {
            Ok(Ok(client)) => Ok(Connection::new(client, self.deadline)),
            Ok(Err(PoolError::Backend(error))) => Err(error),
            Ok(Err(_)) | Err(_) => Err(busy()),
        }
    }

    /// The deadline is for the whole transaction.
    pub async fn begin(&self) -> StoreResult<Transaction> {
        Transaction::begin(self.get().await?, "READ COMMITTED", self.deadline).await
    }

    /// A transaction that only reads, and whose statements all see the same data.
    pub async fn snapshot(&self) -> StoreResult<Transaction> {
        Transaction::begin(self.get().await?, "REPEATABLE READ, READ ONLY", self.deadline).await
    }

    pub async fn query(&self, sql: &str, params: Params<'_>) -> StoreResult<Vec<Row>> {
        self.get().await?.query(sql, params).await
    }

    pub async fn query_opt(&self, sql: &str, params: Params<'_>) -> StoreResult<Option<Row>> {
        self.get().await?.query_opt(sql, params).await
    }

    pub async fn query_one(&self, sql: &str, params: Params<'_>) -> StoreResult<Row> {
        self.get().await?.query_one(sql, params).await
    }

    /// Returns the number of rows changed, once that has been committed.
    pub async fn execute(&self, sql: &str, params: Params<'_>) -> StoreResult<u64> {
        self.get().await?.execute(sql, params).await
    }
}
