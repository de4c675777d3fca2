//! The search index and its queue. They need no extension, and no locale affects them.

mod queue;
mod segments;

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::{
    LinkId, Owners, Position,
    ports::{IndexPage, PageRange, QueuedLink, SearchIndex, Segment, StoreResult, Write},
};

use crate::{
    database::Database,
    pool::{Columns, Row},
};

pub(crate) struct PostgresSearch(pub Arc<Database>);

#[async_trait]
impl SearchIndex for PostgresSearch {
    async fn enqueue(&self, links: Vec<QueuedLink>) -> StoreResult<()> {
        queue::add(&self.0.writes, &links).await
    }

    async fn newest_queued(
        &self,
        owners: Owners,
        below: Position,
        limit: usize,
    ) -> StoreResult<Vec<QueuedLink>> {
        queue::newest(&self.0.bulk, owners, below, limit).await
    }

    async fn oldest_queued(&self, from: Position, limit: usize) -> StoreResult<Vec<QueuedLink>> {
        queue::oldest(&self.0.bulk, from, limit).await
    }

    async fn dequeue(&self, links: Vec<QueuedLink>) -> StoreResult<()> {
        queue::remove(&self.0.bulk, &links).await
    }

    async fn segments(&self, below: Position, limit: usize) -> StoreResult<Vec<Segment>> {
        segments::list(&self.0.bulk, below, limit).await
    }

    async fn pages(&self, ranges: Vec<PageRange>) -> StoreResult<Vec<Vec<IndexPage>>> {
        segments::pages(&self.0.bulk, &ranges).await
    }

    async fn replace(&self, old: i64, new: Vec<(Segment, Vec<IndexPage>)>) -> StoreResult<Write> {
        segments::replace(&self.0.bulk, old, &new).await
    }

    async fn reset(&self, only: Segment) -> StoreResult<()> {
        segments::reset(&self.0.bulk, &only).await
    }
}

fn position_columns(position: Position) -> (i64, [u8; 16]) {
    (position.created_at.as_microsecond(), position.id.to_bytes())
}

/// Reads a position from the time in `column` and the id in the next column.
fn position(row: &Row, column: usize) -> StoreResult<Position> {
    Ok(Position { created_at: row.time(column)?, id: LinkId::from_bytes(row.bytes(column + 1)?) })
}
