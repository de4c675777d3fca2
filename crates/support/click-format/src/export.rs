//! The contents of a store of clicks, in a form that is independent of its engine.
//!
//! The tails and the chunks together hold every click that has not been purged. A target with its
//! own kind of rollups can [read](crate::facts::each) those and ignore the rest.

use async_trait::async_trait;
use hopwell_core::{BatchId, LinkId, LinkRef, ports::StoreResult, tally::Minute};
use sha2::{Digest, Sha256};

use crate::{
    Counters, Label,
    chunks::Chunk,
    codec::{Result, encode},
    tree::Node,
};

/// Each listing is in the order of its keys, and is shorter than `limit` only at its end.
#[async_trait]
pub trait ClickSource: Send + Sync {
    async fn labels(&self, after: Option<Label>, limit: usize)
    -> StoreResult<Vec<(Label, String)>>;

    async fn batches(&self, after: Option<SeenBatch>, limit: usize) -> StoreResult<Vec<SeenBatch>>;

    /// Lists the links' rows. They include every accepted click, and leave out erased links.
    async fn links(
        &self,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkClicks, BlockSummary)>>;

    /// Lists the blocks of `links`, which must be sorted. It may include [stale](LinkClicks::has)
    /// blocks.
    async fn headers(
        &self,
        links: &[LinkId],
        after: Option<BlockKey>,
        limit: usize,
    ) -> StoreResult<Vec<BlockHeader>>;

    /// Returns the blocks that exist, in the order of `keys`.
    async fn blocks(&self, keys: &[BlockKey]) -> StoreResult<Vec<Block>>;
}

/// A batch that has been counted, and must not count again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeenBatch {
    pub made: Minute,
    pub id: BatchId,
}

/// A link's row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkClicks {
    pub link: LinkRef,
    pub counters: Counters,
    /// How many of its people an import brought.
    pub imported: u64,
    /// How many facts have gone to chunks.
    pub sealed: u64,
    /// The latest facts, which are not yet in a chunk.
    pub tail: Vec<u8>,
}

/// A summary of a link's blocks. It reveals a purge that has not yet updated the link's row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BlockSummary {
    pub blocks: u64,
    pub sum_of_first_minutes: u64,
}

/// A hash that changes whenever a link's row or blocks change.
pub type Stamp = [u8; 16];

impl LinkClicks {
    pub fn none(link: LinkRef) -> Self {
        Self { link, counters: Counters::none(), imported: 0, sealed: 0, tail: Vec::new() }
    }

    pub fn add(&mut self, facts: &[u8]) -> Result<()> {
        self.tail.extend(facts);
        self.counters.add(facts)
    }

    /// Whether a block belongs to this row. It does not if it is newer than the row, or is waiting
    /// to be erased.
    pub fn has(&self, key: BlockKey) -> bool {
        key.rollup().map_or(key.position < self.sealed, |node| node.run().end <= self.sealed)
    }

    pub(crate) fn stamp(&self, summary: BlockSummary) -> Result<Stamp> {
        let Self { link: LinkRef { id, key, owner }, counters, imported, sealed, tail } = self;
        let Counters { totals, first_minute, last_minute, days } = counters;
        let link = (id, key.domain.as_stored(), key.code.as_str(), owner);
        let counts = (totals.people, totals.bots, imported, first_minute, last_minute, days);
        let blocks = (sealed, summary.blocks, summary.sum_of_first_minutes);
        let fields = encode(&(link, counts, blocks), Vec::new())?;
        let digest = Sha256::new().chain_update(fields).chain_update(tail).finalize();
        Ok(std::array::from_fn(|n| digest[n]))
    }
}

/// A chunk, a rollup, or a part of the columns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub header: BlockHeader,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockHeader {
    pub key: BlockKey,
    pub first_minute: Minute,
    pub last_minute: Minute,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockKey {
    pub link: LinkId,
    /// `None` for a chunk.
    pub level: Option<u32>,
    pub position: u64,
}

impl BlockKey {
    pub fn rollup(self) -> Option<Node> {
        self.level.map(|level| Node { level, position: self.position })
    }
}

impl Block {
    pub fn of_chunk(link: LinkId, chunk: Chunk) -> Self {
        let Chunk { position, first_minute, last_minute, facts } = chunk;
        let key = BlockKey { link, level: None, position };
        Self { header: BlockHeader { key, first_minute, last_minute }, bytes: facts }
    }
}
