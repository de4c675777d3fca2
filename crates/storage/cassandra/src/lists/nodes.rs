//! The structure of the tries: which nodes are sealed, and the pointers between them.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use hopwell_core::ports::StoreResult;
use quick_cache::sync::Cache;

use super::keys;
use crate::{clock::MINUTE, db::Db};

/// The mean size of a node. Cassandra fails a read that meets 100,000 tombstones, and one node in
/// 40 billion grows that large.
const ROWS_PER_NODE: u64 = 4_096;
/// Queues have smaller nodes, because Cassandra warns of a read that meets 1,000 tombstones.
const ROWS_PER_NODE_OF_QUEUE: u64 = 256;
/// How long a writer may go on filling a node after another writer has sealed it.
const TRUST_OPEN_FOR: Duration = Duration::from_secs(1);
/// A writer renews each pointer on the path to its row that is older than this.
const RENEW_POINTER_AFTER: i64 = MINUTE;
/// A pointer this old to an empty node can be deleted, because any writer would have renewed it.
const PRUNE_POINTER_AFTER: i64 = 5 * MINUTE;
const NODES_REMEMBERED: usize = 50_000;

/// Identifies a node by its list and its prefix.
type Name = (Vec<u8>, Vec<u8>);

pub(crate) struct Nodes {
    states: Cache<Name, State>,
    pointed_to_at: Cache<Name, i64>,
    /// Decides whether a row seals its node. A hash is used instead of a random number, so that
    /// placing one key repeatedly does not seal its whole path.
    seal_hasher: RandomState,
}

#[derive(Clone, Copy)]
enum State {
    /// A sealed node never reopens.
    Sealed,
    OpenAt(Instant),
}

impl Nodes {
    pub fn new() -> Self {
        let (states, pointed_to_at) = (Cache::new(NODES_REMEMBERED), Cache::new(NODES_REMEMBERED));
        Self { states, pointed_to_at, seal_hasher: RandomState::new() }
    }

    /// Returns the depth at which a new row goes, and sometimes seals that node.
    pub(super) async fn choose_depth(
        &self,
        db: &Db,
        list: &[u8],
        key: &[u8],
    ) -> StoreResult<usize> {
        let depth = self.deepest(db, list, &key[..key.len() - 1], TRUST_OPEN_FOR).await?;
        let mean = if keys::is_queue(list) { ROWS_PER_NODE_OF_QUEUE } else { ROWS_PER_NODE };
        if self.seal_hasher.hash_one((list, key, depth)).is_multiple_of(mean) {
            let node = &key[..depth];
            let seal = "INSERT INTO $.lists (list, node, key) VALUES (?, ?, ?)";
            db.write(seal, (list, node, node)).await?;
            self.states.insert((list.to_vec(), node.to_vec()), State::Sealed);
        }
        Ok(depth)
    }

    /// Returns the depth of the last node on a path that can hold rows. A node that was open less
    /// than `trust_open_for` ago is not read again.
    pub(super) async fn deepest(
        &self,
        db: &Db,
        list: &[u8],
        path: &[u8],
        trust_open_for: Duration,
    ) -> StoreResult<usize> {
        for depth in 0..path.len() {
            let name = (list.to_vec(), path[..depth].to_vec());
            match self.states.get(&name) {
                Some(State::Sealed) => continue,
                Some(State::OpenAt(time)) if time.elapsed() < trust_open_for => return Ok(depth),
                _ => {}
            }
            let asked_at = Instant::now();
            let seal = "SELECT key FROM $.lists WHERE list = ? AND node = ? AND key = ?";
            if db.read::<(Vec<u8>,)>(seal, (list, &name.1, &name.1)).await?.is_empty() {
                self.states.insert(name, State::OpenAt(asked_at));
                return Ok(depth);
            }
            self.states.insert(name, State::Sealed);
        }
        Ok(path.len())
    }

    /// Ensures that a node's parent has a recent pointer to it.
    pub(super) async fn point_to(
        &self,
        db: &Db,
        list: &[u8],
        node: &[u8],
        now: i64,
    ) -> StoreResult<()> {
        let name = (list.to_vec(), node.to_vec());
        if self.pointed_to_at.get(&name).is_none_or(|time| now - time >= RENEW_POINTER_AFTER) {
            let cql = "UPDATE $.lists USING TIMESTAMP ? SET pointer = true
                       WHERE list = ? AND node = ? AND key = ?";
            db.write(cql, (now, list, parent(node), node)).await?;
            self.pointed_to_at.insert(name, now);
        }
        Ok(())
    }
}

/// Deletes the pointer to an empty node, unless the pointer is recent or was renewed since it was
/// read.
pub(super) async fn prune(
    db: &Db,
    list: &[u8],
    node: &[u8],
    pointed_to_at: i64,
    now: i64,
) -> StoreResult<()> {
    if now - pointed_to_at < PRUNE_POINTER_AFTER {
        return Ok(());
    }
    let cql = "DELETE FROM $.lists USING TIMESTAMP ? WHERE list = ? AND node = ? AND key = ?";
    db.write(cql, (pointed_to_at, list, parent(node), node)).await
}

fn parent(node: &[u8]) -> &[u8] {
    &node[..node.len().saturating_sub(1)]
}
