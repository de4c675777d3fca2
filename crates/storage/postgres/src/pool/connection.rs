//! A connection borrowed from a pool, to which it returns only in a known state.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use deadpool::managed::Object;
use deadpool_postgres::ClientWrapper;
use futures_util::future::try_join;
use hopwell_core::ports::{StoreError, StoreResult};
use tokio::{
    runtime::Handle,
    time::{Instant, timeout, timeout_at},
};
use tokio_postgres::{Error, Row};

use crate::pool::{
    Params,
    connector::Connector,
    error::{needs_reconnect, store_error},
};

/// The timeout of a rollback or a cancellation that runs in the background.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(2);

/// Statements that are awaited together are pipelined, once each has been prepared.
pub struct Connection {
    /// `None` only during `drop`.
    client: Option<Object<Connector>>,
    deadline: Instant,
    /// The number of statements that were started and were not seen to end.
    unfinished: AtomicUsize,
    server_is_suspect: AtomicBool,
    pub(crate) has_failed: AtomicBool,
    pub(crate) in_transaction: bool,
}

impl Connection {
    pub(crate) fn new(client: Object<Connector>, timeout: Duration) -> Self {
        Self {
            client: Some(client),
            deadline: Instant::now() + timeout,
            unfinished: AtomicUsize::new(0),
            server_is_suspect: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
            in_transaction: false,
        }
    }

    pub async fn query(&self, sql: &str, params: Params<'_>) -> StoreResult<Vec<Row>> {
        let client = self.client()?;
        self.watch(async { client.query(&client.prepare_cached(sql).await?, params).await }).await
    }

    /// Returns the first row, if there is one.
    pub async fn query_opt(&self, sql: &str, params: Params<'_>) -> StoreResult<Option<Row>> {
        Ok(self.query(sql, params).await?.into_iter().next())
    }

    pub async fn query_one(&self, sql: &str, params: Params<'_>) -> StoreResult<Row> {
        let row = self.query_opt(sql, params).await?;
        row.ok_or_else(|| StoreError::Damaged("a row that must exist is missing".into()))
    }

    /// Returns the number of rows changed.
    pub async fn execute(&self, sql: &str, params: Params<'_>) -> StoreResult<u64> {
        let client = self.client()?;
        self.watch(async { client.execute(&client.prepare_cached(sql).await?, params).await }).await
    }

    /// Runs two queries in one round trip. The second takes its snapshot after the first has ended.
    pub async fn query_pipelined(
        &self,
        first: (&str, Params<'_>),
        second: (&str, Params<'_>),
    ) -> StoreResult<(Vec<Row>, Vec<Row>)> {
        let client = self.client()?;
        let both = self.watch(async {
            let one = client.prepare_cached(first.0).await?;
            let other = client.prepare_cached(second.0).await?;
            // The driver sends a prepared query when it is first polled, and these are polled in
            // order.
            try_join(client.query(&one, first.1), client.query(&other, second.1)).await
        });
        both.await
    }

    /// Runs any number of statements without parameters, and does not prepare them.
    pub async fn batch(&self, sql: &str) -> StoreResult<()> {
        self.watch(self.client()?.batch_execute(sql)).await
    }

    /// Returns the driver's own client. Use it only inside [`watch`](Self::watch).
    pub fn client(&self) -> StoreResult<&ClientWrapper> {
        let client = self.client.as_deref();
        client.ok_or_else(|| StoreError::unavailable("the connection was given back"))
    }

    /// Runs a call to the driver under the deadline, and records whether the connection is
    /// reusable.
    pub async fn watch<T>(&self, call: impl Future<Output = Result<T, Error>>) -> StoreResult<T> {
        self.unfinished.fetch_add(1, Relaxed);
        let Ok(outcome) = timeout_at(self.deadline, call).await else {
            self.has_failed.store(true, Relaxed);
            self.server_is_suspect.store(true, Relaxed);
            return Err(StoreError::unavailable("PostgreSQL did not answer in time"));
        };
        self.unfinished.fetch_sub(1, Relaxed);
        outcome.map_err(|error| {
            self.has_failed.store(true, Relaxed);
            self.server_is_suspect.fetch_or(needs_reconnect(&error), Relaxed);
            store_error(error)
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(client) = self.client.take() else { return };
        let (is_busy, is_suspect) =
            (*self.unfinished.get_mut() > 0, *self.server_is_suspect.get_mut());
        if is_busy || is_suspect {
            discard(client, is_busy, is_suspect);
        } else if self.in_transaction {
            roll_back(client);
        }
    }
}

fn discard(client: Object<Connector>, is_busy: bool, is_suspect: bool) {
    let pool = Object::pool(&client);
    let client = Object::take(client);
    let Some(pool) = pool else { return };
    if is_suspect {
        // The idle connections lead to the same server, and each would fail one caller.
        pool.retain(|_, _| false);
    }
    if is_busy && let Ok(runtime) = Handle::try_current() {
        // The server notices a closed socket only when it has finished the statement.
        let (token, tls) = (client.cancel_token(), pool.manager().url.0.tls.clone());
        runtime.spawn(async move { timeout(CLEANUP_TIMEOUT, token.cancel_query(tls)).await });
    }
}

fn roll_back(client: Object<Connector>) {
    /// Closes the connection on drop unless it was taken out, even if the task never runs.
    struct CloseOnDrop(Option<Object<Connector>>);

    impl Drop for CloseOnDrop {
        fn drop(&mut self) {
            drop(self.0.take().map(Object::take));
        }
    }

    let guard = CloseOnDrop(Some(client));
    let Ok(runtime) = Handle::try_current() else { return };
    runtime.spawn(async move {
        let mut guard = guard;
        if let Some(client) = &guard.0
            && let Ok(Ok(())) = timeout(CLEANUP_TIMEOUT, client.batch_execute("ROLLBACK")).await
        {
            drop(guard.0.take());
        }
    });
}
