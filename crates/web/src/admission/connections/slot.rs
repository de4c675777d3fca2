//! What one connection tells the table about itself. A redirect takes no lock for this.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use hopwell_core::reach;

use super::{BASE_BYTES, Connections};

/// No network has this number.
pub(super) const PROXY: u64 = u64::MAX;

pub(crate) struct Slot {
    pub(super) connections: Arc<Connections>,
    pub(super) id: u64,
    /// It changes only under the table's lock.
    pub(super) bytes: AtomicUsize,
    is_proxy: bool,
    network: AtomicU64,
    last_active: AtomicU64,
    /// The bytes that have arrived since the last answer.
    unanswered: AtomicUsize,
    protections: AtomicUsize,
}

impl Slot {
    pub(super) fn new(connections: Arc<Connections>, id: u64, peer: Option<IpAddr>) -> Arc<Self> {
        Arc::new(Self {
            connections,
            id,
            bytes: BASE_BYTES.into(),
            is_proxy: peer.is_none(),
            network: peer.map_or(PROXY, network_number).into(),
            last_active: id.into(),
            unanswered: 0.into(),
            protections: 0.into(),
        })
    }

    /// Gives the bytes that have arrived since the last answer. Only the first of them count as
    /// activity, so that a client gains nothing by sending a byte now and then.
    pub fn note_read(&self, bytes: usize) -> usize {
        let before = self.unanswered.load(Relaxed);
        if before == 0 {
            self.touch();
        }
        self.unanswered.store(before.saturating_add(bytes), Relaxed);
        before.saturating_add(bytes)
    }

    pub fn note_write(&self) {
        self.unanswered.store(0, Relaxed);
        self.touch();
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        let mut charge = Charge { slot: self.clone(), bytes: 0 };
        charge.raise_to(bytes);
        charge
    }

    pub fn protect(self: &Arc<Self>) -> Protection {
        self.protections.fetch_add(1, Relaxed);
        Protection(self.clone())
    }

    pub fn attribute_to(self: &Arc<Self>, client: IpAddr) -> Attribution {
        Attribution(self.is_proxy.then(|| {
            self.network.store(network_number(client), Relaxed);
            self.clone()
        }))
    }

    pub(super) fn network(&self) -> u64 {
        self.network.load(Relaxed)
    }

    pub(super) fn last_active(&self) -> u64 {
        self.last_active.load(Relaxed)
    }

    pub(super) fn has_unanswered_input(&self) -> bool {
        self.unanswered.load(Relaxed) > 0
    }

    pub(super) fn is_protected(&self) -> bool {
        self.protections.load(Relaxed) > 0
    }

    fn touch(&self) {
        self.last_active.store(self.connections.clock.load(Relaxed), Relaxed);
    }
}

/// A /48 ends in zeros, so the last bit tells the two families apart.
fn network_number(address: IpAddr) -> u64 {
    match reach::network(address) {
        IpAddr::V4(network) => u64::from(network.to_bits()) | 1,
        IpAddr::V6(network) => (network.to_bits() >> 64) as u64,
    }
}

/// Memory that counts against a connection until this is dropped.
pub(crate) struct Charge {
    slot: Arc<Slot>,
    bytes: usize,
}

impl Charge {
    /// This can evict any connection, its own too.
    pub fn raise_to(&mut self, bytes: usize) {
        if bytes > self.bytes {
            self.slot.connections.resize(&self.slot, self.bytes, bytes);
            self.bytes = bytes;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.slot.connections.resize(&self.slot, self.bytes, 0);
        }
    }
}

/// The connection is not evicted until this is dropped.
pub(crate) struct Protection(Arc<Slot>);

impl Drop for Protection {
    fn drop(&mut self) {
        self.0.protections.fetch_sub(1, Relaxed);
    }
}

/// A trusted proxy's connection counts as its client's until this is dropped.
pub(crate) struct Attribution(Option<Arc<Slot>>);

impl Drop for Attribution {
    fn drop(&mut self) {
        if let Some(slot) = &self.0 {
            slot.network.store(PROXY, Relaxed);
        }
    }
}
