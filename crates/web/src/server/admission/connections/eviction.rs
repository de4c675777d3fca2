//! Which connections give way first.

use std::cmp::Reverse;

use super::{holder::Holder, slot::Slot};

/// Room for about 100 ordinary requests that wait for their turn.
const KEPT_FOR_A_USER: usize = 4 << 20;

/// The ids and holders of those that can be evicted, the first to go first.
///
/// A connection is ranked by the memory of its holder's connections that were active after it. So
/// whoever holds the most loses their longest idle ones, until they are level with the next. What
/// is kept for a user or for the trusted proxies goes last of all.
pub(super) fn order<'a>(
    slots: impl Iterator<Item = &'a Slot>,
    kept_for_proxies: usize,
) -> Vec<(u64, Holder)> {
    let mut slots: Vec<_> =
        slots.map(|slot| (slot.holder(), (slot.last_active(), slot.id), slot)).collect();
    slots.sort_unstable_by_key(|&(holder, age, _)| Reverse((holder, age)));
    let mut ranked = Vec::with_capacity(slots.len());
    for of_one_holder in slots.chunk_by(|a, b| a.0 == b.0) {
        let mut newer_bytes = 0_usize;
        for &(holder, age, slot) in of_one_holder {
            let kept = match holder {
                Holder::PROXIES => kept_for_proxies,
                _ if holder.is_user() => KEPT_FOR_A_USER,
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
