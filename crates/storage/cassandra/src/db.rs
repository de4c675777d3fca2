//! Runs statements, each in the way that is safe for its kind. In their text `$.` stands for the
//! keyspace.

mod errors;

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

pub(crate) use errors::damaged;
use errors::{failed, with_retries};
use hopwell_core::ports::{Scanned, StoreError, StoreResult};
use quick_cache::sync::Cache;
use scylla::{
    client::session::Session,
    cluster::metadata::Strategy,
    deserialize::row::DeserializeRow,
    errors::ExecutionError,
    response::{PagingState, query_result::QueryResult},
    serialize::row::SerializeRow,
    statement::{
        Consistency, SerialConsistency, Statement,
        batch::{Batch, BatchType},
        prepared::PreparedStatement,
    },
    value::{CqlValue, Row},
};
use tokio::sync::Semaphore;

const MAX_IN_FLIGHT: usize = 256;
const WRITE_ATTEMPTS: u32 = 4;
/// Transactions on one partition make each other time out.
const SERIAL_ATTEMPTS: u32 = 10;
const DEFINITION_DEADLINE: Duration = Duration::from_secs(60);
const MAX_PAGE: usize = 1_000;

pub(crate) struct Db {
    pub session: Session,
    pub keyspace: String,
    /// False, except in tests.
    pub feigns_regions: AtomicBool,
    prepared: Cache<&'static str, PreparedStatement>,
    in_flight: Semaphore,
}

pub(crate) trait Columns: for<'frame, 'meta> DeserializeRow<'frame, 'meta> {}
impl<T: for<'frame, 'meta> DeserializeRow<'frame, 'meta>> Columns for T {}

#[must_use]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Applied,
    Refused,
    /// Refused, perhaps because an attempt that got no answer was applied. Read it back.
    InDoubt,
}

impl Db {
    pub fn new(session: Session, keyspace: &str) -> Self {
        let (prepared, in_flight) = (Cache::new(1_024), Semaphore::new(MAX_IN_FLIGHT));
        Self {
            session,
            keyspace: keyspace.into(),
            feigns_regions: false.into(),
            prepared,
            in_flight,
        }
    }

    /// Whether the keyspace has copies in several datacenters. The driver looks once a minute.
    pub fn spans_regions(&self) -> bool {
        let cluster = self.session.get_cluster_state();
        match cluster.get_keyspace(&self.keyspace).map(|keyspace| &keyspace.strategy) {
            _ if self.feigns_regions.load(Relaxed) => true,
            Some(Strategy::NetworkTopologyStrategy { datacenter_repfactors: copies }) => {
                copies.values().filter(|&&copies| copies > 0).count() > 1
            }
            _ => false,
        }
    }

    pub async fn read<R: Columns>(
        &self,
        cql: &'static str,
        values: impl SerializeRow,
    ) -> StoreResult<Vec<R>> {
        let _place = self.in_flight.acquire().await;
        self.read_at_once(cql, values).await
    }

    /// Does not queue behind other work. The caller bounds how many there are.
    pub async fn read_at_once<R: Columns>(
        &self,
        cql: &'static str,
        values: impl SerializeRow,
    ) -> StoreResult<Vec<R>> {
        self.read_from(Consistency::LocalQuorum, cql, values).await
    }

    /// The same, from other copies.
    pub async fn read_from<R: Columns>(
        &self,
        copies: Consistency,
        cql: &'static str,
        values: impl SerializeRow,
    ) -> StoreResult<Vec<R>> {
        let mut statement = self.prepare(cql).await.map_err(failed)?;
        statement.set_consistency(copies);
        rows(self.session.execute_unpaged(&statement, values).await.map_err(failed)?)
    }

    /// Also completes or rules out a transaction that was left half done.
    pub async fn read_serially<R: Columns>(
        &self,
        scope: SerialConsistency,
        cql: &'static str,
        values: impl SerializeRow,
    ) -> StoreResult<Vec<R>> {
        let read = with_retries(SERIAL_ATTEMPTS, || async {
            let mut statement = self.prepare(cql).await?;
            statement.set_consistency(match scope {
                SerialConsistency::Serial => Consistency::Serial,
                SerialConsistency::LocalSerial => Consistency::LocalSerial,
            });
            self.execute(&statement, &values).await
        });
        rows(read.await?.0)
    }

    /// One page of a whole table.
    pub async fn scan<R: Columns>(
        &self,
        cql: &'static str,
        from: Option<&[u8]>,
        limit: usize,
    ) -> StoreResult<Scanned<R>> {
        let mut statement = self.prepare(cql).await.map_err(failed)?;
        statement.set_page_size(limit.clamp(1, MAX_PAGE) as i32);
        let from = from.map_or_else(PagingState::start, PagingState::new_from_raw_bytes);
        let page = self.session.execute_single_page(&statement, (), from).await;
        let (page, rest) = page.map_err(failed)?;
        let next = match rest.into_paging_control_flow() {
            ControlFlow::Continue(state) => state.as_bytes_slice().map(|bytes| bytes.to_vec()),
            ControlFlow::Break(()) => None,
        };
        Ok(Scanned { items: rows(page)?, next })
    }

    /// For a write that bears repeating.
    pub async fn write(&self, cql: &'static str, values: impl SerializeRow) -> StoreResult<()> {
        let write = || async { self.execute(&self.prepare(cql).await?, &values).await };
        with_retries(WRITE_ATTEMPTS, write).await.map(drop)
    }

    /// The same for several rows of one partition.
    pub async fn write_rows(
        &self,
        cql: &'static str,
        rows: Vec<impl SerializeRow>,
    ) -> StoreResult<()> {
        if let [only] = &*rows {
            return self.write(cql, only).await;
        }
        let write = || async {
            let statements = vec![self.prepare(cql).await?.into(); rows.len()];
            let mut batch = Batch::new_with_statements(BatchType::Unlogged, statements);
            batch.set_is_idempotent(true);
            let _place = self.in_flight.acquire().await;
            self.session.batch(&batch, &rows).await
        };
        with_retries(WRITE_ATTEMPTS, write).await.map(drop)
    }

    /// For a write that makes its own condition false for good, so that it applies at most once
    /// however often it is sent. Sending it again also decides an attempt that is still on its way,
    /// which a read alone could overtake.
    pub async fn transact(
        &self,
        scope: SerialConsistency,
        cql: &'static str,
        values: impl SerializeRow,
    ) -> StoreResult<Verdict> {
        let attempts = with_retries(SERIAL_ATTEMPTS, || async {
            let mut statement = self.prepare(cql).await?;
            statement.set_is_idempotent(false);
            statement.set_serial_consistency(Some(scope));
            self.execute(&statement, &values).await
        });
        let (answer, failures) = attempts.await?;
        match rows::<Row>(answer)?.first().and_then(|row| row.columns.first()) {
            Some(Some(CqlValue::Boolean(true))) => Ok(Verdict::Applied),
            Some(Some(CqlValue::Boolean(false))) if failures == 0 => Ok(Verdict::Refused),
            Some(Some(CqlValue::Boolean(false))) => Ok(Verdict::InDoubt),
            _ => Err(StoreError::unavailable("Cassandra did not say whether it applied a write")),
        }
    }

    /// For a change of schema that bears repeating. It returns once the servers agree.
    pub async fn define(&self, cql: &str) -> StoreResult<()> {
        let mut statement = Statement::new(cql);
        statement.set_request_timeout(Some(DEFINITION_DEADLINE));
        let define = || async {
            self.session.query_unpaged(statement.clone(), ()).await?;
            // The driver waits only if this changed something, and not if another node just did.
            Ok(self.session.await_schema_agreement().await?)
        };
        with_retries(WRITE_ATTEMPTS, define).await.map(drop)
    }

    pub fn qualified(&self, cql: &str) -> String {
        cql.replace("$.", &format!("\"{}\".", self.keyspace))
    }

    async fn prepare(&self, cql: &'static str) -> Result<PreparedStatement, ExecutionError> {
        let prepare = async {
            let mut statement = self.session.prepare(self.qualified(cql)).await?;
            statement.set_is_idempotent(true);
            Ok(statement)
        };
        self.prepared.get_or_insert_async(&cql, prepare).await
    }

    async fn execute(
        &self,
        statement: &PreparedStatement,
        values: impl SerializeRow,
    ) -> Result<QueryResult, ExecutionError> {
        let _place = self.in_flight.acquire().await;
        self.session.execute_unpaged(statement, values).await
    }
}

fn rows<R: Columns>(answer: QueryResult) -> StoreResult<Vec<R>> {
    let answer = answer.into_rows_result().map_err(|_| damaged("an answer"))?;
    let rows = answer.rows().map_err(|_| damaged("a table"))?;
    rows.map(|row| row.map_err(|_| damaged("a row"))).collect()
}
