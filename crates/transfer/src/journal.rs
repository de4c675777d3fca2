//! What a source keeps while it is being copied.

use std::time::Duration;

use async_trait::async_trait;
use hopwell_core::{NodeId, ports::StoreResult};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{MoveError, Result};

/// A pause ends by itself after so long without renewal, so that a killed command leaves none.
pub(crate) const PAUSE_LIFETIME: Duration = Duration::from_secs(15);

const FORMAT: u32 = 1;

/// The keys that have changed since they were copied, and the switch that refuses writes.
///
/// It is a set and not a log, so it needs no order of commits and cannot outgrow the store.
#[async_trait]
pub(crate) trait Journal: Send + Sync {
    async fn departure(&self) -> StoreResult<Option<Departure>>;

    /// Installs whatever is missing. Every write that commits after this is noted.
    async fn install(&self, plan: &str) -> StoreResult<()>;

    async fn save(&self, plan: &str) -> StoreResult<()>;

    /// Roughly how many keys the source has.
    async fn estimate(&self) -> StoreResult<Option<u64>>;

    /// In the order of their names.
    async fn notes(&self, kind: u8, after: &Name, limit: usize) -> StoreResult<Vec<Note>>;

    async fn has(&self, kind: u8, names: &[Name]) -> StoreResult<Vec<bool>>;

    async fn add(&self, kind: u8, names: &[Name]) -> StoreResult<()>;

    /// Removes each note, unless its key has changed again.
    async fn clear(&self, kind: u8, notes: &[Note]) -> StoreResult<()>;

    /// When this returns, every write has been committed or will be refused.
    async fn pause(&self) -> StoreResult<()>;

    /// Says whether the pause was still in force.
    async fn prolong(&self) -> StoreResult<bool>;

    async fn resume(&self) -> StoreResult<()>;

    /// Makes the pause final, if it is still in force and no note is left.
    async fn seal(&self) -> StoreResult<bool>;

    /// Leaves nothing of the move, and first raises the ids by `skip`.
    async fn remove(&self, skip: u64) -> StoreResult<()>;
}

pub(crate) struct Departure {
    pub plan: String,
    pub moved_at: Option<Timestamp>,
}

/// A key of either kind: a domain and a code, or a caller and the key that it chose.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Name {
    pub scope: Vec<u8>,
    pub name: Vec<u8>,
}

#[derive(Debug, Clone)]
pub(crate) struct Note {
    pub name: Name,
    /// Rises with each change.
    pub changes: i64,
}

/// Where a copy goes and how far it is. Its JSON is a stored format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub format: u32,
    /// By which a target is known for this copy's own.
    pub id: NodeId,
    /// Without its credentials.
    pub target: String,
    /// One for each kind.
    pub scans: [Scan; 2],
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Scan {
    pub next: Option<Vec<u8>>,
    pub copied: u64,
    pub is_done: bool,
}

impl Plan {
    pub fn new(target: String) -> Self {
        Self { format: FORMAT, id: NodeId::generate(), target, scans: Default::default() }
    }

    pub fn from_stored(json: &str) -> Result<Self> {
        let plan = serde_json::from_str(json).ok();
        plan.filter(|plan: &Self| plan.format == FORMAT).ok_or(MoveError::Newer)
    }

    pub fn to_stored(&self) -> String {
        serde_json::json!(self).to_string()
    }
}
