//! Copies the links whose stamps differ, and those of their blocks whose headers differ.

use std::collections::BTreeMap;

use hopwell_core::LinkId;

use super::{
    CopyError, Edit, Pass,
    pages::{BLOCKS_AT_ONCE, Difference, PAGE},
};
use crate::export::{BlockHeader, BlockKey, LinkClicks};

type Links = BTreeMap<LinkId, LinkClicks>;

impl Pass<'_> {
    pub(super) async fn links(&mut self) -> Result<(), CopyError> {
        let mut after = None;
        loop {
            let (mut links, mut wanted) = (Links::new(), Vec::new());
            for (row, summary) in self.source.links(after, PAGE).await? {
                wanted.push((row.link.id, Some(row.stamp(summary)?)));
                links.insert(row.link.id, row);
            }
            let held = self.target.stamps(after, PAGE).await?;
            let Difference { put, remove, through } = Difference::of(wanted, held, |row| row.0);
            for (_, row) in links.iter().filter(|(id, _)| through.is_none_or(|last| **id <= last)) {
                self.copied.links_seen += 1;
                self.copied.clicks_seen += row.counters.totals.people + row.counters.totals.bots;
            }
            links.retain(|id, _| put.binary_search_by_key(id, |row| row.0).is_ok());

            // A link has a row before it has blocks, and a stamp only while it has all of them.
            // A pass that is killed in between thus leaves nothing that the next would overlook.
            let unstamped = links.values().cloned().collect();
            self.apply(Edit::Links { put: unstamped, remove: Vec::new() }).await?;
            let recreated = self.recreated(&links).await?;
            self.blocks(&recreated, &Links::new()).await?;
            self.blocks(&links.keys().copied().collect::<Vec<_>>(), &links).await?;
            let stamps = put.into_iter().filter_map(|(id, stamp)| Some((id, stamp?)));
            self.apply(Edit::Stamps(stamps.collect())).await?;

            self.blocks(&remove, &Links::new()).await?;
            self.apply(Edit::Links { put: Vec::new(), remove }).await?;
            let Some(through) = through else { return Ok(()) };
            after = Some(through);
        }
    }

    /// Finds the links that were erased and then clicked again, by comparing their first chunks.
    /// Such a link can have different facts under the same block headers.
    async fn recreated(&mut self, links: &Links) -> Result<Vec<LinkId>, CopyError> {
        let first_chunks = links.keys().map(|&link| BlockKey { link, level: None, position: 0 });
        let keys: Vec<_> = first_chunks.filter(|key| links[&key.link].has(*key)).collect();
        let mut recreated = Vec::new();
        for keys in keys.chunks(BLOCKS_AT_ONCE) {
            let (wanted, held) = (self.source.blocks(keys).await?, self.target.blocks(keys).await?);
            let differing = wanted.iter().filter(|block| !held.contains(block));
            recreated.extend(differing.map(|block| block.header.key.link));
        }
        Ok(recreated)
    }

    /// Gives each of `ids` exactly the blocks that its row in `links` refers to, or none if it has
    /// no row.
    async fn blocks(&mut self, ids: &[LinkId], links: &Links) -> Result<(), CopyError> {
        if ids.is_empty() {
            return Ok(());
        }
        let belongs =
            |row: &BlockHeader| links.get(&row.key.link).is_some_and(|link| link.has(row.key));
        let with_blocks = links.values().filter(|row| row.sealed > 0);
        let with_blocks: Vec<_> = with_blocks.map(|row| row.link.id).collect();
        let mut after = None;
        loop {
            let wanted = self.source.headers(&with_blocks, after, PAGE).await?;
            let held = self.target.headers(ids, after, PAGE).await?;
            let Difference { put, remove, through } =
                Difference::of_some(wanted, held, |row| row.key, belongs);
            self.apply(Edit::Blocks { put: Vec::new(), remove }).await?;
            let keys: Vec<_> = put.iter().map(|row| row.key).collect();
            for keys in keys.chunks(BLOCKS_AT_ONCE) {
                let put = self.source.blocks(keys).await?;
                self.apply(Edit::Blocks { put, remove: Vec::new() }).await?;
            }
            let Some(through) = through else { return Ok(()) };
            after = Some(through);
        }
    }
}
