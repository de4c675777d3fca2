//! Which connections give way first.

use std::cmp::Reverse;

use super::slot::{PROXY, Slot};

/// The ids of those that can be evicted, the first to go first.
///
/// A connection is ranked by the memory of its network's connections that were active after it. So
/// the network that holds the most loses its longest idle ones, until it is level with the next. The
/// first `kept_for_proxies` bytes of trusted proxies go last of all.
pub(super) fn order<'a>(
    slots: impl Iterator<Item = &'a Slot>,
    kept_for_proxies: usize,
) -> Vec<u64> {
    let mut slots: Vec<_> =
        slots.map(|slot| (slot.network(), (slot.last_active(), slot.id), slot)).collect();
    slots.sort_unstable_by_key(|&(network, age, _)| Reverse((network, age)));
    let mut ranked = Vec::with_capacity(slots.len());
    for of_one_network in slots.chunk_by(|a, b| a.0 == b.0) {
        let mut newer_bytes = 0_usize;
        for &(network, age, slot) in of_one_network {
            let kept = if network == PROXY { kept_for_proxies } else { 0 };
            if !slot.is_protected() {
                ranked.push((Reverse(newer_bytes.checked_sub(kept)), age));
            }
            newer_bytes += slot.bytes();
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, (_, id))| id).collect()
}
