use async_trait::async_trait;
use hopwell_core::{
    Owners, Position,
    ports::{IndexPage, PageRange, QueuedLink, SearchIndex, Segment, StoreResult, Write},
};

use super::Chaos;

impl Chaos {
    fn search(&self) -> StoreResult<&dyn SearchIndex> {
        self.search_index_down.check().map(|()| &*self.real.search)
    }
}

#[async_trait]
impl SearchIndex for Chaos {
    async fn enqueue(&self, links: Vec<QueuedLink>) -> StoreResult<()> {
        self.search()?.enqueue(links).await
    }

    async fn newest_queued(
        &self,
        owners: Owners,
        below: Position,
        limit: usize,
    ) -> StoreResult<Vec<QueuedLink>> {
        self.search()?.newest_queued(owners, below, limit).await
    }

    async fn oldest_queued(&self, from: Position, limit: usize) -> StoreResult<Vec<QueuedLink>> {
        self.search()?.oldest_queued(from, limit).await
    }

    async fn dequeue(&self, links: Vec<QueuedLink>) -> StoreResult<()> {
        self.search()?.dequeue(links).await
    }

    async fn segments(&self, below: Position, limit: usize) -> StoreResult<Vec<Segment>> {
        self.search()?.segments(below, limit).await
    }

    async fn pages(&self, ranges: Vec<PageRange>) -> StoreResult<Vec<Vec<IndexPage>>> {
        self.search()?.pages(ranges).await
    }

    async fn replace(&self, old: i64, new: Vec<(Segment, Vec<IndexPage>)>) -> StoreResult<Write> {
        self.search()?.replace(old, new).await
    }

    async fn reset(&self, only: Segment) -> StoreResult<()> {
        self.search()?.reset(only).await
    }
}
