//! The open connections, and the memory that they hold.
//!
//! Above a limit, older connections are evicted from whoever holds the most. Refusing new ones
//! instead would let whoever came first lock everybody else out.

mod eviction;
mod holder;
mod open;
mod slot;

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use foldhash::HashMap;
use holder::Holder;
use hopwell_core::reach;
use open::OpenConnection;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
pub(crate) use slot::{Attribution, Charge, Protection, Slot};
use tokio::sync::oneshot;

/// The memory of a connection that has only requested short links.
const BASE_BYTES: usize = 8 * 1024;
const MIN_MEMORY: usize = 64 << 20;
/// The most memory that a connection needs for a request with an ordinary head and body.
const USUAL_BYTES: usize = 64 * 1024;
const MIN_PER_ADDRESS: usize = 1_024;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ConnectionLimit {
    PerAddress,
    Total,
    Memory,
}

pub(crate) struct Connections {
    max_open: usize,
    max_per_address: usize,
    max_bytes: usize,
    /// The id of the newest connection. It doubles as a logical clock, which is cheaper than the
    /// time.
    clock: AtomicU64,
    table: Mutex<Table>,
    /// The eviction counters, in the order of [`ConnectionLimit`].
    evicted: [Counter; 3],
}

#[derive(Default)]
struct Table {
    entries: HashMap<u64, Entry>,
    per_address: HashMap<IpAddr, usize>,
    bytes: usize,
    /// The bytes of each connection that was evicted, until its task has run and freed them.
    closing: HashMap<u64, usize>,
    closing_bytes: usize,
}

struct Entry {
    slot: Arc<Slot>,
    /// This is `None` for a trusted proxy.
    address: Option<IpAddr>,
    evict: oneshot::Sender<Eviction>,
}

/// The limit that caused an eviction, and the holder that it was aimed at.
#[derive(Clone, Copy)]
struct Eviction {
    limit: ConnectionLimit,
    holder: Holder,
}

impl Connections {
    /// `extra_bytes` is what a usual connection needs for TLS and HTTP/2. There is memory for half of
    /// the connections to need it, because idle ones can be evicted without harm.
    pub fn new(max_open: usize, extra_bytes: usize, evicted: [Counter; 3]) -> Arc<Self> {
        Arc::new(Self {
            max_open,
            max_per_address: (max_open / 4).max(MIN_PER_ADDRESS),
            max_bytes: max_open.saturating_mul(BASE_BYTES + extra_bytes / 2).max(MIN_MEMORY),
            clock: 0.into(),
            table: Mutex::default(),
            evicted,
        })
    }

    /// Registers a connection. `address` is `None` for a trusted proxy. If no other connection can
    /// be evicted, the new one is.
    pub fn open(self: &Arc<Self>, address: Option<IpAddr>) -> OpenConnection {
        let slot = Slot::new(self.clone(), self.clock.fetch_add(1, Relaxed) + 1, address);
        let evicted = self.enter(&slot, address.map(reach::subscriber));
        OpenConnection::new(slot, evicted)
    }

    fn enter(&self, slot: &Arc<Slot>, address: Option<IpAddr>) -> oneshot::Receiver<Eviction> {
        let (evict, evicted) = oneshot::channel();
        let mut table = self.table.lock();
        slot.is_evicted.store(false, Relaxed);
        table.entries.insert(slot.id, Entry { slot: slot.clone(), address, evict });
        table.bytes += slot.bytes();
        if let Some(address) = address {
            let open = table.per_address.entry(address).or_default();
            *open += 1;
            let excess = excess(*open, self.max_per_address);
            self.evict(&mut table, ConnectionLimit::PerAddress, excess, Some(address));
        }
        let excess = excess(table.entries.len(), self.max_open);
        self.evict(&mut table, ConnectionLimit::Total, excess, None);
        self.bound_memory(&mut table);
        evicted
    }

    fn leave(&self, slot: &Slot) {
        let mut table = self.table.lock();
        table.remove(slot.id);
        table.closing_bytes -= table.closing.remove(&slot.id).unwrap_or(0);
    }

    /// Replaces `old` of a connection's bytes with `new`.
    fn resize(&self, slot: &Slot, old: usize, new: usize) {
        let mut table = self.table.lock();
        slot.bytes.store(slot.bytes() + new - old, Relaxed);
        if table.entries.contains_key(&slot.id) {
            table.bytes = table.bytes + new - old;
            // When the cores are saturated, evictions free memory more slowly than new requests
            // take it. A large anonymous request is then evicted itself, which frees its memory at
            // once.
            if table.closing_bytes > self.max_bytes / 4
                && new > old
                && slot.bytes() > USUAL_BYTES
                && !slot.holder().is_user()
                && !slot.is_protected()
            {
                let eviction = Eviction { limit: ConnectionLimit::Memory, holder: slot.holder() };
                self.evict_one(&mut table, slot.id, eviction);
            }
            self.bound_memory(&mut table);
        }
    }

    fn bound_memory(&self, table: &mut Table) {
        self.evict(table, ConnectionLimit::Memory, excess(table.bytes, self.max_bytes), None);
    }

    fn evict(
        &self,
        table: &mut Table,
        limit: ConnectionLimit,
        mut excess: usize,
        only_of: Option<IpAddr>,
    ) {
        if excess == 0 {
            return;
        }
        let entries = table.entries.values();
        let entries = entries.filter(|entry| only_of.is_none() || entry.address == only_of);
        let reserved_for_proxies = self.max_open / 4 * BASE_BYTES;
        for (id, holder) in eviction::order(entries.map(|entry| &*entry.slot), reserved_for_proxies)
        {
            let bytes = self.evict_one(table, id, Eviction { limit, holder });
            let freed = if limit == ConnectionLimit::Memory { bytes } else { 1 };
            excess = excess.saturating_sub(freed);
            if excess == 0 {
                return;
            }
        }
    }

    /// Evicts a connection, and returns the bytes that it holds.
    fn evict_one(&self, table: &mut Table, id: u64, eviction: Eviction) -> usize {
        let Some(Entry { slot, evict, .. }) = table.remove(id) else { return 0 };
        slot.is_evicted.store(true, Relaxed);
        let _ = evict.send(eviction);
        self.evicted[eviction.limit as usize].inc();
        table.closing.insert(id, slot.bytes());
        table.closing_bytes += slot.bytes();
        slot.bytes()
    }
}

/// Returns how much to free. That includes an eighth of the limit, because each round of eviction
/// scans the whole table.
fn excess(used: usize, limit: usize) -> usize {
    if used > limit { used - limit + limit / 8 } else { 0 }
}

impl Table {
    fn remove(&mut self, id: u64) -> Option<Entry> {
        let entry = self.entries.remove(&id)?;
        self.bytes -= entry.slot.bytes();
        if let Some(address) = entry.address
            && let Some(open) = self.per_address.get_mut(&address)
        {
            *open -= 1;
            if *open == 0 {
                self.per_address.remove(&address);
            }
        }
        Some(entry)
    }
}

#[cfg(test)]
mod tests;
