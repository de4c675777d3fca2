//! The order in which connections are evicted.

use std::cmp::Reverse;

use super::{holder::Holder, slot::Slot};

/// Fits about 100 ordinary requests that are waiting for a permit.
const RESERVED_PER_USER: usize = 4 << 20;

/// Returns the id and holder of each connection that can be evicted, in the order of eviction.
///
/// A connection is ranked by the memory of its holder's more recently active connections. Whoever
/// holds the most thus loses their longest idle connections, until they are level with the next
/// holder. The memory that is reserved for a user or for the trusted proxies is evicted last.
pub(super) fn order<'a>(
    slots: impl Iterator<Item = &'a Slot>,
    reserved_for_proxies: usize,
) -> Vec<(u64, Holder)> {
    let mut slots: Vec<_> =
        slots.map(|slot| (slot.holder(), (slot.last_active(), slot.id), slot)).collect();
    slots.sort_unstable_by_key(|&(holder, age, _)| Reverse((holder, age)));
    let mut ranked = Vec::with_capacity(slots.len());
    for of_one_holder in slots.chunk_by(|a, b| a.0 == b.0) {
        let mut newer_bytes = 0_usize;
        for &(holder, age, slot) in of_one_holder {
            let kept = match holder {
                Holder::PROXIES => reserved_for_proxies,
                _ if holder.is_user() => RESERVED_PER_USER,
                _ => 0,
            };
            if !slot.is_protected() {
                ranked.push((Reverse(newer_bytes.checked_sub(kept)), age, holder));
            }
            newer_bytes += slot.bytes();
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, (_, id), holder)| (id, holder)).collect()
}
