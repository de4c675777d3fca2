//! Adds up blocks, for a report or for a new rollup.
//!
//! The rollups' headers show which blocks are needed, and one statement streams all of those.

use std::{ops::Range, pin::pin};

use crate::pool::{Columns, Connection, ToSql, all, clamped, column};
use foldhash::HashMap;
use futures_util::TryStreamExt;
use hopwell_click_format::{
    Sum, columns,
    export::{Block, BlockHeader, BlockKey},
    tree::{Extent, Node, Piece},
};
use hopwell_core::{
    LinkId,
    ports::{StoreError, StoreResult},
    tally::Minute,
};
use tokio::task::spawn_blocking;

use crate::clicks::{
    blocks::{self, CHUNK},
    columns::ids,
};

const BYTES_AT_ONCE: usize = 1 << 20;

/// A sum, and how many of its people came from each link.
pub(crate) struct SumByLink {
    pub sum: Sum,
    pub people: HashMap<LinkId, u64>,
}

pub(crate) struct Rollups(HashMap<(LinkId, Node), (Minute, Minute)>);

impl Rollups {
    /// Reads the time ranges of the links' rollups that start at a position in `run`.
    pub async fn of(db: &Connection, links: &[LinkId], run: Range<u64>) -> StoreResult<Self> {
        if links.is_empty() {
            return Ok(Self(HashMap::default()));
        }
        let sql = "SELECT link, level, position, first_minute, last_minute FROM click_blocks
                   WHERE link = ANY($1) AND level >= 0 AND position >= $2 AND position < $3";
        let rows = db.query(sql, &[&ids(links), &clamped(run.start), &clamped(run.end)]).await?;
        let headers: Vec<_> = all(rows, blocks::header)?;
        let entry = |BlockHeader { key, first_minute, last_minute }| {
            Some(((key.link, key.rollup()?), (first_minute, last_minute)))
        };
        Ok(Self(headers.into_iter().filter_map(entry).collect()))
    }

    fn has(&self, link: LinkId, node: Node) -> bool {
        self.0.contains_key(&(link, node))
    }

    pub fn extents(&self, link: LinkId) -> impl Fn(Node) -> StoreResult<Extent> {
        move |node| Ok(self.0.get(&(link, node)).copied())
    }
}

impl SumByLink {
    pub fn new(sum: Sum) -> Self {
        Self { sum, people: HashMap::default() }
    }

    pub async fn with_pieces(
        mut self,
        db: &Connection,
        pieces: &[(LinkId, Piece)],
    ) -> StoreResult<Self> {
        if pieces.is_empty() {
            return Ok(self);
        }
        // `OFFSET 0` keeps the planner to one look-up in the index for each piece.
        let sql =
            "SELECT block.* FROM unnest($1::bytea[], $2::integer[], $3::bigint[], $4::bigint[])
                                       AS piece (link, level, low, high),
                   LATERAL (SELECT * FROM click_blocks
                            WHERE link = piece.link AND level = piece.level
                            AND position >= piece.low AND position < piece.high
                            AND last_minute >= $5 AND first_minute < $6 OFFSET 0) AS block";
        let links = column(pieces, |(link, _)| link.to_bytes());
        let (levels, lows, highs): (Vec<_>, Vec<_>, Vec<_>) = (pieces.iter())
            .map(|(_, piece)| match piece {
                Piece::Facts(run) => (CHUNK, clamped(run.start), clamped(run.end)),
                Piece::Node(Node { level, position }) => {
                    (*level as i32, clamped(*position), clamped(position + 1))
                }
            })
            .collect();
        let (from, to) = (clamped(self.sum.period().start), clamped(self.sum.period().end));
        let values: [&(dyn ToSql + Sync); _] = [&links, &levels, &lows, &highs, &from, &to];
        let mut rows = pin!(db.watch(db.client()?.query_raw(sql, values)).await?);

        let (mut some, mut bytes) = (Vec::new(), 0);
        while let Some(row) = db.watch(rows.try_next()).await? {
            let block = blocks::read(&row)?;
            bytes += size_of::<Block>() + block.bytes.len();
            some.push(block);
            if bytes >= BYTES_AT_ONCE {
                (self, bytes) = (self.with_blocks(std::mem::take(&mut some)).await?, 0);
            }
        }
        self.with_blocks(some).await
    }

    /// Adds the blocks on a blocking thread, since redirects share the runtime's threads.
    pub async fn with_blocks(mut self, blocks: Vec<Block>) -> StoreResult<Self> {
        let add = move || {
            for Block { header, bytes } in blocks {
                let earlier = self.sum.people();
                match header.key.rollup() {
                    None => self.sum.add_facts(&bytes)?,
                    Some(node) => self.sum.add_node(node, header.first_minute, &bytes)?,
                }
                *self.people.entry(header.key.link).or_default() += self.sum.people() - earlier;
            }
            Ok(self)
        };
        spawn_blocking(add).await.map_err(StoreError::unavailable)?
    }
}

/// Builds and stores a rollup and its columns, unless they exist. Its last fact must be sealed, and
/// its link must be locked.
pub(crate) async fn write_missing(db: &Connection, link: LinkId, node: Node) -> StoreResult<()> {
    let sql = "SELECT min(first_minute), max(last_minute) FROM click_blocks
               WHERE link = $1 AND level = -1 AND position >= $2 AND position < $3";
    let (low, high) = (clamped(node.run().start), clamped(node.run().end));
    let extent = db.query_one(sql, &[&link.to_bytes(), &low, &high]).await?;
    let Some((first, last)) = Option::<i64>::zip::<i64>(extent.at(0)?, extent.at(1)?) else {
        return Ok(());
    };
    let (first_minute, last_minute) = (first as Minute, last as Minute);

    let (rollups, mut new) = (Rollups::of(db, &[link], node.run()).await?, Vec::new());
    if !rollups.has(link, node) {
        let sum = Sum::for_rollup(first_minute, last_minute);
        let pieces = node.pieces_below(&sum, rollups.extents(link))?;
        let pieces: Vec<_> = pieces.into_iter().map(|piece| (link, piece)).collect();
        new.push((node, SumByLink::new(sum).with_pieces(db, &pieces).await?.sum.into_rollup()?));
    }
    if node.columns().any(|part| !rollups.has(link, part)) {
        let chunks = blocks::chunks(db, link, node.run(), 0..Minute::MAX).await?;
        let build = move || {
            let mut builder = columns::Builder::default();
            chunks.iter().try_for_each(|chunk| builder.add_facts(&chunk.bytes))?;
            builder.into_parts()
        };
        let parts = spawn_blocking(build).await.map_err(StoreError::unavailable)??;
        new.extend(node.columns().zip(parts));
    }
    let block = |(Node { level, position }, bytes)| {
        let key = BlockKey { link, level: Some(level), position };
        Block { header: BlockHeader { key, first_minute, last_minute }, bytes }
    };
    blocks::put(db, &Vec::from_iter(new.into_iter().map(block))).await
}
