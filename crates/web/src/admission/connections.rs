//! The open connections, and the memory that they hold.
//!
//! Past a limit it is not the newcomer that is refused, or whoever came first could keep everybody
//! out. Older connections are evicted, from whoever holds the most.

mod eviction;
mod holder;
mod slot;

use std::{
    collections::HashMap,
    future::poll_fn,
    net::IpAddr,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::Poll,
};

use futures_util::FutureExt;
use hopwell_core::reach;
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
    evict: oneshot::Sender<ConnectionLimit>,
}

/// A connection's place in the table, until it is dropped.
pub(crate) struct Open {
    pub slot: Arc<Slot>,
    evicted: oneshot::Receiver<ConnectionLimit>,
}

pub(crate) struct Evicted {
    pub limit: ConnectionLimit,
    /// An idle connection is closed in silence, or a client would take that for its next answer.
    pub awaits_answer: bool,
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
        let (address, (evict, evicted)) = (address.map(reach::subscriber), oneshot::channel());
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
        Open { slot, evicted }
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
                self.evict_one(&mut table, slot.id, ConnectionLimit::Memory);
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
        for id in eviction::order(entries.map(|entry| &*entry.slot), kept_for_proxies) {
            let bytes = self.evict_one(table, id, limit);
            let freed = if limit == ConnectionLimit::Memory { bytes } else { 1 };
            excess = excess.saturating_sub(freed);
            if excess == 0 {
                return;
            }
        }
    }

    /// Gives the bytes that it holds.
    fn evict_one(&self, table: &mut Table, id: u64, limit: ConnectionLimit) -> usize {
        let Some(Entry { slot, evict, .. }) = table.remove(id) else { return 0 };
        let _ = evict.send(limit);
        self.evicted[limit as usize].inc();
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

impl Open {
    /// Work that was admitted just as the connection was evicted still gets to finish.
    pub async fn run_until_evicted(
        &mut self,
        mut serving: Pin<&mut impl Future>,
    ) -> Result<(), Evicted> {
        let (mut limit, mut has_begun) = (None, false);
        poll_fn(|cx| {
            if limit.is_none()
                && let Poll::Ready(cause) = self.evicted.poll_unpin(cx)
            {
                limit = Some(cause.unwrap_or(ConnectionLimit::Total));
            }
            let must_close = || limit.filter(|_| !self.slot.is_protected());
            if must_close().is_none() {
                has_begun = true;
                if serving.as_mut().poll(cx).is_ready() {
                    return Poll::Ready(Ok(()));
                }
            }
            must_close().map_or(Poll::Pending, |limit| {
                let awaits_answer = !has_begun || self.slot.has_unanswered_input();
                Poll::Ready(Err(Evicted { limit, awaits_answer }))
            })
        })
        .await
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let mut table = self.slot.connections.table.lock();
        table.remove(self.slot.id);
        table.closing_bytes -= table.closing.remove(&self.slot.id).unwrap_or(0);
    }
}

#[cfg(test)]
mod tests;
