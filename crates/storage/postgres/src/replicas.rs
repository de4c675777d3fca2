//! Streaming replicas, which answer redirects' look-ups for as long as they keep up.

mod fence;
mod replica;

use std::sync::{
    Arc,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use crate::pool::PostgresUrl;
pub(crate) use fence::{Fence, Progress};
use hopwell_core::{Entry, LinkKey, ports::StoreResult};
use replica::Replica;

#[derive(Default)]
pub(crate) struct Replicas {
    all: Vec<Arc<Replica>>,
    pub fence: Fence,
    turn: AtomicUsize,
    answers: AtomicU64,
}

impl Replicas {
    pub fn new(urls: &[PostgresUrl]) -> StoreResult<Self> {
        let all = urls.iter().map(|url| Replica::new(url).map(Arc::new));
        Ok(Self { all: all.collect::<Result<_, _>>()?, ..Self::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn answers(&self) -> u64 {
        self.answers.load(Relaxed)
    }

    /// Returns `None` if the caller must ask the primary.
    ///
    /// Only the exact spelling counts. A replica that returned an alias in another letter case
    /// could be missing a new link that shadows the alias, since creates do not raise the fence.
    pub async fn look_up(&self, key: &LinkKey) -> Option<Entry> {
        let first = self.turn.fetch_add(1, Relaxed).checked_rem(self.all.len())?;
        let needed = self.fence.needed()?;
        let (before, from) = self.all.split_at(first);
        let replica = from.iter().chain(before).find(|replica| replica.is_ready(needed))?;
        let entry = replica.look_up(key, needed).await?;
        self.answers.fetch_add(1, Relaxed);
        Some(entry)
    }
}
