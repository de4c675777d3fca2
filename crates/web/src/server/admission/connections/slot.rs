//! What one connection tells the table about itself. A redirect takes no lock for this.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use hopwell_core::UserId;

use super::{BASE_BYTES, Connections, holder::Holder};

const LARGE_REQUEST: usize = 16 * 1024;

pub(crate) struct Slot {
    pub(super) connections: Arc<Connections>,
    pub(super) id: u64,
    /// It changes only under the table's lock.
    pub(super) bytes: AtomicUsize,
    peer: Holder,
    /// The peer, or whoever sent the request that is under way.
    holder: AtomicU64,
    last_active: AtomicU64,
    /// The bytes that have arrived since the last answer.
    unanswered: AtomicUsize,
    protections: AtomicUsize,
}

impl Slot {
    pub(super) fn new(connections: Arc<Connections>, id: u64, peer: Option<IpAddr>) -> Arc<Self> {
        let peer = peer.map_or(Holder::PROXIES, Holder::network);
        Arc::new(Self {
            connections,
            id,
            bytes: BASE_BYTES.into(),
            peer,
            holder: peer.0.into(),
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

    /// A trusted proxy's connection then counts as its client's.
    pub fn attribute_to(self: &Arc<Self>, client: IpAddr) -> Attribution {
        if self.is_of_a_proxy() {
            self.holder.store(Holder::network(client).0, Relaxed);
        }
        Attribution(self.clone())
    }

    /// Buffers never shrink, and a proxy's idle connections count as nobody's. So one is not kept
    /// after a large request, or strangers could fill the memory that is kept for proxies.
    pub fn is_worth_keeping(&self) -> bool {
        !self.is_of_a_proxy() || self.unanswered.load(Relaxed) <= LARGE_REQUEST
    }

    pub(super) fn is_of_a_proxy(&self) -> bool {
        self.peer == Holder::PROXIES
    }

    pub(super) fn holder(&self) -> Holder {
        Holder(self.holder.load(Relaxed))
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

/// The connection counts as its peer's again when this is dropped.
pub(crate) struct Attribution(Arc<Slot>);

impl Attribution {
    pub fn move_to(&self, user: UserId) {
        self.0.holder.store(Holder::user(user).0, Relaxed);
    }
}

impl Drop for Attribution {
    fn drop(&mut self) {
        self.0.holder.store(self.0.peer.0, Relaxed);
    }
}
