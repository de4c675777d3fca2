//! The open connections, and the memory that they hold.
//!
//! Past a limit it is not the newcomer that is refused, or whoever came first could keep everybody
//! out. Older connections are evicted, from whoever holds the most.

mod eviction;
mod holder;
mod open;
mod slot;

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use holder::Holder;
use hopwell_core::reach;
use open::Open;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
pub(crate) use slot::{Attribution, Charge, Protection, Slot};
use tokio::sync::oneshot;

/// What a connection holds for as long as it asks only for short links.
const BASE_BYTES: usize = 8 * 1024;
const MIN_MEMORY: usize = 64 << 20;
/// What a connection holds at most for a request with an ordinary head and body.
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
    /// The id of the newest connection. It also stands in for the time, which costs more to read.
    clock: AtomicU64,
    table: Mutex<Table>,
    /// In the order of [`ConnectionLimit`].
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
    /// `None` for a trusted proxy.
    address: Option<IpAddr>,
    evict: oneshot::Sender<Notice>,
}

/// Why a connection is evicted, and on whose account.
#[derive(Clone, Copy)]
struct Notice {
    limit: ConnectionLimit,
    holder: Holder,
}

impl Connections {
    pub fn new(max_open: usize, evicted: [Counter; 3]) -> Arc<Self> {
        Arc::new(Self {
            max_open,
            max_per_address: (max_open / 4).max(MIN_PER_ADDRESS),
            max_bytes: max_open.saturating_mul(BASE_BYTES).max(MIN_MEMORY),
            clock: 0.into(),
            table: Mutex::default(),
            evicted,
        })
    }

    /// `address` is `None` for a trusted proxy. If nothing else can give way, the new connection is
    /// evicted itself.
    pub fn open(self: &Arc<Self>, address: Option<IpAddr>) -> Open {
        let slot = Slot::new(self.clone(), self.clock.fetch_add(1, Relaxed) + 1, address);
        let evicted = self.enter(&slot, address.map(reach::subscriber));
        Open::new(slot, evicted)
    }

    fn enter(&self, slot: &Arc<Slot>, address: Option<IpAddr>) -> oneshot::Receiver<Notice> {
        let (evict, evicted) = oneshot::channel();
        let mut table = self.table.lock();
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
            // When the cores are saturated, evictions free memory more slowly than newcomers take
            // it. A stranger's large request then goes itself, which frees its memory at once.
            if table.closing_bytes > self.max_bytes / 4
                && new > old
                && slot.bytes() > USUAL_BYTES
                && !slot.holder().is_user()
                && !slot.is_protected()
            {
                let notice = Notice { limit: ConnectionLimit::Memory, holder: slot.holder() };
                self.evict_one(&mut table, slot.id, notice);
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
        let kept_for_proxies = self.max_open / 4 * BASE_BYTES;
        for (id, holder) in eviction::order(entries.map(|entry| &*entry.slot), kept_for_proxies) {
            let bytes = self.evict_one(table, id, Notice { limit, holder });
            let freed = if limit == ConnectionLimit::Memory { bytes } else { 1 };
            excess = excess.saturating_sub(freed);
            if excess == 0 {
                return;
            }
        }
    }

    /// Gives the bytes that it holds.
    fn evict_one(&self, table: &mut Table, id: u64, notice: Notice) -> usize {
        let Some(Entry { slot, evict, .. }) = table.remove(id) else { return 0 };
        let _ = evict.send(notice);
        self.evicted[notice.limit as usize].inc();
        table.closing.insert(id, slot.bytes());
        table.closing_bytes += slot.bytes();
        slot.bytes()
    }
}

/// An eighth of the limit is freed at once, since each eviction looks through the whole table.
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
