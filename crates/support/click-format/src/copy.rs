//! Copies one store of clicks to another while the source is in use.
//!
//! A pass compares the two stores page by page, and copies the difference. It keeps no progress
//! record, so after a killed pass the next one just finds less to do. A pass over a live source may
//! miss the latest writes; one over a frozen source is exact.

mod links;
mod pages;
mod verify;

use async_trait::async_trait;
use hopwell_core::{
    LinkId,
    ports::{StoreError, StoreResult},
};
use pages::{Difference, PAGE};
pub use verify::{Contents, Verified, verify_clicks};

use crate::{
    Damage, Label,
    export::{Block, BlockKey, ClickSource, LinkClicks, SeenBatch, Stamp},
};

/// Makes one pass, and calls `progress` with the running totals after each page.
pub async fn copy_clicks(
    source: &dyn ClickSource,
    target: &dyn ClickTarget,
    mut progress: impl FnMut(&Copied) + Send,
) -> Result<Copied, CopyError> {
    let mut pass = Pass { source, target, copied: Copied::default(), progress: &mut progress };
    pass.apply(Edit::Begin).await?;
    // This order ensures that a copied batch has its clicks, and that a copied fact has its labels.
    pass.batches().await?;
    pass.links().await?;
    pass.labels().await?;
    pass.apply(Edit::Finish).await?;
    Ok(pass.copied)
}

/// Empties a target, so that one that failed verification can be filled afresh.
pub async fn discard_copy(target: &dyn ClickTarget) -> Result<(), CopyError> {
    target.apply(Edit::Clear).await
}

/// What a pass has done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Copied {
    /// The source's links that have been compared.
    pub links_seen: u64,
    /// The lifetime clicks of the compared links.
    pub clicks_seen: u64,
    pub links: u64,
    pub blocks: u64,
    pub labels: u64,
    pub batches: u64,
    /// Rows of any kind that the source no longer has.
    pub removed: u64,
}

impl Copied {
    /// How many rows it wrote or removed.
    pub fn changes(&self) -> u64 {
        self.links + self.blocks + self.labels + self.batches + self.removed
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CopyError {
    #[error(
        "a server has stored clicks in the target, and a copy would erase them; copy into a new \
         database"
    )]
    TargetInUse,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Damage> for CopyError {
    fn from(damage: Damage) -> Self {
        Self::Store(damage.into())
    }
}

#[async_trait]
pub trait ClickTarget: ClickSource {
    /// Lists the links as [`ClickSource::links`] does, with the stamp that each was last given.
    async fn stamps(
        &self,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkId, Option<Stamp>)>>;

    /// Applies an edit atomically. It is refused once a server has stored clicks in this target.
    async fn apply(&self, edit: Edit) -> Result<(), CopyError>;
}

/// A change to the target. Each row in `put` replaces any row with the same key.
pub enum Edit {
    /// From here to `Finish` the target is incomplete, and takes no clicks from a server.
    Begin,
    Finish,
    Clear,
    Labels {
        put: Vec<(Label, String)>,
        remove: Vec<Label>,
    },
    Batches {
        put: Vec<SeenBatch>,
        remove: Vec<SeenBatch>,
    },
    /// The links in `put` are stored without a stamp. Those in `remove` must have no blocks left.
    Links {
        put: Vec<LinkClicks>,
        remove: Vec<LinkId>,
    },
    Blocks {
        put: Vec<Block>,
        remove: Vec<BlockKey>,
    },
    Stamps(Vec<(LinkId, Stamp)>),
}

struct Pass<'a> {
    source: &'a dyn ClickSource,
    target: &'a dyn ClickTarget,
    copied: Copied,
    progress: &'a mut (dyn FnMut(&Copied) + Send),
}

impl Pass<'_> {
    async fn batches(&mut self) -> Result<(), CopyError> {
        let mut after = None;
        loop {
            let wanted = self.source.batches(after, PAGE).await?;
            let held = self.target.batches(after, PAGE).await?;
            let Difference { put, remove, through } = Difference::of(wanted, held, |batch| *batch);
            self.apply(Edit::Batches { put, remove }).await?;
            let Some(through) = through else { return Ok(()) };
            after = Some(through);
        }
    }

    async fn labels(&mut self) -> Result<(), CopyError> {
        let mut after = None;
        loop {
            let wanted = self.source.labels(after, PAGE).await?;
            let held = self.target.labels(after, PAGE).await?;
            let Difference { put, remove, through } = Difference::of(wanted, held, |row| row.0);
            self.apply(Edit::Labels { put, remove }).await?;
            let Some(through) = through else { return Ok(()) };
            after = Some(through);
        }
    }

    /// Applies and counts an edit, and reports progress. An empty edit is not sent.
    async fn apply(&mut self, edit: Edit) -> Result<(), CopyError> {
        let copied = &mut self.copied;
        let (count, put, removed) = match &edit {
            Edit::Labels { put, remove } => (&mut copied.labels, put.len(), remove.len()),
            Edit::Batches { put, remove } => (&mut copied.batches, put.len(), remove.len()),
            Edit::Links { put, remove } => (&mut copied.links, put.len(), remove.len()),
            Edit::Blocks { put, remove } => (&mut copied.blocks, put.len(), remove.len()),
            Edit::Stamps(stamps) if stamps.is_empty() => return Ok(()),
            _ => return self.target.apply(edit).await,
        };
        if put + removed > 0 {
            self.target.apply(edit).await?;
        }
        *count += put as u64;
        copied.removed += removed as u64;
        (self.progress)(copied);
        Ok(())
    }
}
