//! What an engine must offer to hold the directory.

use std::borrow::Cow;

use async_trait::async_trait;
use hopwell_core::ports::StoreResult;

use crate::value::{Row, ToValue, Value};

/// There are no interactive transactions, because the directory shares SQLite's one writing thread
/// with the links, and nothing may hold that thread across an `await`.
#[async_trait]
pub trait Driver: Send + Sync {
    async fn read(&self, lane: Lane, query: Statement) -> StoreResult<Vec<Row>>;

    /// Runs the steps in order, and commits all or none. No two writes with the same `lock` overlap,
    /// on any node.
    async fn write(
        &self,
        lane: Lane,
        lock: Option<&'static str>,
        steps: Vec<Statement>,
    ) -> StoreResult<Outcome>;

    /// Removes the traces of a table's deleted rows from the engine's files.
    async fn scrub(&self, table: &'static str) -> StoreResult<()>;
}

/// Chooses the connections for a statement, so that no kind of work waits behind a slower kind.
#[derive(Debug, Clone, Copy)]
pub enum Lane {
    /// Reads of a few rows. Redirects share these connections.
    Lookup,
    /// Reads that every node repeats several times a second, and that a flood must not delay.
    Poll,
    /// Writes, and the longer reads that must still finish within a second.
    Write,
    /// Lists, sweeps and large values.
    Bulk,
}

/// SQL with the parameters `$1`, `$2` and so on. Engines keep every statement prepared, so the text
/// must not hold any value.
#[derive(Clone)]
pub struct Statement {
    text: Cow<'static, str>,
    postgres_text: Option<Cow<'static, str>>,
    pub params: Vec<Value>,
    /// A guard must select or change a row, or its whole write is rolled back.
    pub is_guard: bool,
}

pub(crate) fn sql(text: impl Into<Cow<'static, str>>, params: &[&dyn ToValue]) -> Statement {
    let params = params.iter().map(|param| param.to_value()).collect();
    Statement { text: text.into(), postgres_text: None, params, is_guard: false }
}

pub(crate) fn guard(text: impl Into<Cow<'static, str>>, params: &[&dyn ToValue]) -> Statement {
    Statement { is_guard: true, ..sql(text, params) }
}

impl Statement {
    /// Gives PostgreSQL a spelling of its own, where the dialects differ.
    pub(crate) fn on_postgres(self, text: impl Into<Cow<'static, str>>) -> Self {
        Self { postgres_text: Some(text.into()), ..self }
    }

    pub fn for_postgres(&self) -> &str {
        self.postgres_text.as_ref().unwrap_or(&self.text)
    }

    pub fn for_sqlite(&self) -> String {
        // SQLite takes `$2` for a name, and only `?2` for the second parameter.
        self.text.replace('$', "?")
    }
}

#[derive(Default)]
pub struct Output {
    /// How many rows the statement selected or changed.
    pub count: u64,
    pub rows: Vec<Row>,
}

pub enum Outcome {
    /// The write is durable, and this is the output of its last step.
    Committed(Output),
    /// The guard at this index matched no row, and nothing has changed.
    RolledBack(usize),
}

impl Outcome {
    pub(crate) fn into_output(self) -> Output {
        match self {
            Self::Committed(output) => output,
            Self::RolledBack(_) => Output::default(),
        }
    }
}
