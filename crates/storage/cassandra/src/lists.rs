//! Ordered lists of links, in partitions of bounded size.
//!
//! No span of time suits both an owner with a link a month and one who imports a million with the
//! same date. So a list is a tree that deepens where it is dense. Each node is a partition, named
//! by a prefix of the keys in it. A new row goes into the shallowest node on its key's path that is
//! not sealed, and has a small chance of sealing it, which bounds a node without any counting. Rows
//! never move: the link records where its rows are, and a reader merges each node with its
//! children. Deleted rows count towards the bound too, so no read meets many tombstones.
//!
//! A row may be stale, and every reader checks the link itself.

mod keys;
mod nodes;
mod queries;
mod walk;
mod writes;

use hopwell_core::{LinkId, UserId};
pub(crate) use nodes::Nodes;
pub(crate) use queries::{expired_by, page, tags};
use serde::{Deserialize, Serialize};
pub(crate) use writes::{follow, place};

/// Where a link's row in one list is. Its shape is a stored format.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spot {
    list: Vec<u8>,
    key: Vec<u8>,
    /// The length of its node's name.
    depth: usize,
}

impl Spot {
    fn node(&self) -> &[u8] {
        self.key.get(..self.depth).unwrap_or_default()
    }
}

/// What a link's row in its owner's list tells of it.
pub(crate) fn id_and_owner(spots: &[Spot]) -> Option<(LinkId, Option<UserId>)> {
    spots.iter().find_map(|spot| {
        let owner = spot.list.strip_prefix(&*keys::owned_by(None))?;
        Some((keys::position_in(&spot.key)?.id, owner.try_into().ok().map(UserId::from_bytes)))
    })
}
