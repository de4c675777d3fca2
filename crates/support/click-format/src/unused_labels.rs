//! Erasing the labels that no click has any more, while clicks keep coming.
//!
//! Labels are shared by all links, so only a scan of every click shows which are unused. The sweep
//! marks those, and any batch that uses a marked label removes the mark. A second scan then finds
//! the clicks that arrived before the marking. Labels that are still marked and unused are erased.

use async_trait::async_trait;
use hopwell_core::ports::StoreResult;

use crate::{
    Label,
    export::ClickSource,
    facts::{self, Fact},
};

/// These limits are small, because the facts are decoded on a thread that also serves redirects.
const LINKS_AT_ONCE: usize = 500;
const CHUNKS_AT_ONCE: usize = 16;
const ROWS_AT_ONCE: usize = 1_000;

#[async_trait]
pub trait LabelStore: ClickSource {
    /// Returns the counter of click erasures, or `None` if a sweep has finished since the last
    /// erasure.
    async fn unswept_erasures(&self) -> StoreResult<Option<i64>>;

    /// When this returns, every batch has either been stored or will see the marks.
    async fn mark_labels(&self, labels: &[Label], sweep: i64) -> StoreResult<()>;

    /// Erases those of the labels that still have this sweep's mark.
    async fn erase_labels(&self, labels: &[Label], sweep: i64) -> StoreResult<()>;

    async fn finish_sweep(&self, erasures: i64) -> StoreResult<()>;
}

pub async fn erase(store: &impl LabelStore) -> StoreResult<()> {
    let Some(erasures) = store.unswept_erasures().await? else { return Ok(()) };
    // Each sweep has its own mark, since several nodes may sweep at once.
    let (sweep, mut unused) = (fastrand::i64(..), all_labels(store).await?);
    remove_used(store, &mut unused).await?;
    for some in unused.chunks(ROWS_AT_ONCE) {
        store.mark_labels(some, sweep).await?;
    }
    remove_used(store, &mut unused).await?;
    for some in unused.chunks(ROWS_AT_ONCE) {
        store.erase_labels(some, sweep).await?;
    }
    store.finish_sweep(erasures).await
}

/// Returns all labels in ascending order.
async fn all_labels(store: &impl ClickSource) -> StoreResult<Vec<Label>> {
    let mut labels = Vec::new();
    loop {
        let page = store.labels(labels.last().copied(), ROWS_AT_ONCE).await?;
        if page.is_empty() {
            return Ok(labels);
        }
        labels.extend(page.into_iter().map(|(label, _)| label));
    }
}

/// Removes from `labels` those that a fact uses. Rollups are skipped, since they hold only the
/// labels of their facts.
async fn remove_used(store: &impl ClickSource, labels: &mut Vec<Label>) -> StoreResult<()> {
    let Some(&highest) = labels.last() else { return Ok(()) };
    let mut is_used = vec![false; highest as usize + 1];
    let mut note = |fact: &Fact| {
        for (_, label) in fact.labels().filter(|&(_, label)| label <= highest) {
            is_used[label as usize] = true;
        }
    };
    let mut after_link = None;
    while let links @ [.., (last, _)] = &store.links(after_link, LINKS_AT_ONCE).await?[..] {
        links.iter().try_for_each(|(row, _)| facts::each(&row.tail, &mut note))?;
        let with_chunks = links.iter().filter(|(row, _)| row.sealed > 0);
        let ids: Vec<_> = with_chunks.map(|(row, _)| row.link.id).collect();
        let mut after = None;
        while let page @ [.., last] = &store.headers(&ids, after, ROWS_AT_ONCE).await?[..] {
            let keys = page.iter().map(|header| header.key);
            let chunks: Vec<_> = keys.filter(|key| key.level.is_none()).collect();
            for keys in chunks.chunks(CHUNKS_AT_ONCE) {
                for chunk in store.blocks(keys).await? {
                    facts::each(&chunk.bytes, &mut note)?;
                }
            }
            after = Some(last.key);
        }
        after_link = Some(last.link.id);
    }
    labels.retain(|&label| !is_used[label as usize]);
    Ok(())
}
