//! Verifies a copy by counting and hashing all that each store holds, without trusting the stamps.

use hopwell_core::ports::StoreResult;
use sha2::{Digest, Sha256};

use super::pages::{BLOCKS_AT_ONCE, PAGE};
use crate::{
    codec::encode,
    export::{Block, BlockHeader, ClickSource, LinkClicks},
};

/// Reads both stores in full. They can be equal only if the source has not changed since the last
/// pass.
pub async fn verify_clicks(
    source: &dyn ClickSource,
    target: &dyn ClickSource,
) -> StoreResult<Verified> {
    Ok(Verified { source: Hasher::of(source).await?, target: Hasher::of(target).await? })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verified {
    pub source: Contents,
    pub target: Contents,
}

impl Verified {
    pub fn is_equal(&self) -> bool {
        self.source == self.target
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Contents {
    pub links: u64,
    /// The links' lifetime clicks, including bots and imported totals.
    pub clicks: u64,
    pub blocks: u64,
    pub labels: u64,
    pub batches: u64,
    pub checksum: u128,
}

struct Hasher<'a> {
    store: &'a dyn ClickSource,
    contents: Contents,
    hash: Sha256,
}

impl<'a> Hasher<'a> {
    async fn of(store: &'a dyn ClickSource) -> StoreResult<Contents> {
        let mut hasher = Self { store, contents: Contents::default(), hash: Sha256::new() };
        hasher.labels().await?;
        hasher.batches().await?;
        hasher.links().await?;
        let digest = hasher.hash.finalize();
        let checksum = u128::from_be_bytes(std::array::from_fn(|n| digest[n]));
        Ok(Contents { checksum, ..hasher.contents })
    }

    async fn labels(&mut self) -> StoreResult<()> {
        let mut after = None;
        while let page @ [.., (last, _)] = &self.store.labels(after, PAGE).await?[..] {
            self.contents.labels += page.len() as u64;
            self.hash.update(encode(&page, Vec::new())?);
            after = Some(*last);
        }
        Ok(())
    }

    async fn batches(&mut self) -> StoreResult<()> {
        let mut after = None;
        while let page @ [.., last] = &self.store.batches(after, PAGE).await?[..] {
            self.contents.batches += page.len() as u64;
            for batch in page {
                self.hash.update(batch.made.to_be_bytes());
                self.hash.update(batch.id.to_bytes());
            }
            after = Some(*last);
        }
        Ok(())
    }

    async fn links(&mut self) -> StoreResult<()> {
        let mut after = None;
        while let page @ [.., (last, _)] = &self.store.links(after, PAGE).await?[..] {
            for (row, summary) in page {
                self.contents.links += 1;
                self.contents.clicks += row.counters.totals.people + row.counters.totals.bots;
                self.hash.update(row.stamp(*summary)?);
            }
            let with_blocks = page.iter().map(|(row, _)| row).filter(|row| row.sealed > 0);
            let with_blocks: Vec<_> = with_blocks.collect();
            self.blocks(&with_blocks).await?;
            after = Some(last.link.id);
        }
        Ok(())
    }

    async fn blocks(&mut self, links: &[&LinkClicks]) -> StoreResult<()> {
        let ids: Vec<_> = links.iter().map(|row| row.link.id).collect();
        let mut after = None;
        while let page @ [.., last] = &self.store.headers(&ids, after, PAGE).await?[..] {
            let keys: Vec<_> = page.iter().map(|header| header.key).collect();
            for keys in keys.chunks(BLOCKS_AT_ONCE) {
                for Block { header, bytes } in self.store.blocks(keys).await? {
                    let BlockHeader { key, first_minute, last_minute } = header;
                    let place = (key.link, key.level, key.position);
                    let head = (place, first_minute, last_minute, bytes.len());
                    self.contents.blocks += 1;
                    self.hash.update(encode(&head, Vec::new())?);
                    self.hash.update(bytes);
                }
            }
            after = Some(last.key);
        }
        Ok(())
    }
}
