use async_trait::async_trait;

use crate::ports::{StoreResult, Write};

/// The keys and bounds that all nodes must agree on to generate codes and to hash visitors.
#[async_trait]
pub trait Secrets: Send + Sync {
    /// Returns the secret of this name, and first stores `candidate` if there is none.
    async fn secret(&self, name: &str, candidate: [u8; 16]) -> StoreResult<[u8; 16]>;

    /// Returns the key of the visitors' hash for each candidate's day, and first stores the candidate
    /// if the day has none. The keys of all other days are destroyed. No backup may hold any key.
    async fn visitor_keys(&self, candidates: Vec<VisitorKey>) -> StoreResult<Vec<VisitorKey>>;

    /// Returns `None` until ids are first claimed.
    async fn issuance(&self) -> StoreResult<Option<Issuance>>;

    /// Takes the ids from `first` up to the new floor, and keeps the shorter length. Conflicts if
    /// the floor is above `first` already.
    async fn record_issuance(&self, first: u64, issuance: Issuance) -> StoreResult<Write>;
}

/// This type has no `Debug`, so that a key cannot slip into a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VisitorKey {
    /// Whole days in UTC since 1970.
    pub day: u32,
    pub value: [u8; 16],
}

/// The bounds of all codes generated so far, kept apart from the coordinator, which may be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Issuance {
    /// No id at or above this has been used.
    pub floor: u64,
    pub shortest_length: u8,
}
