//! One connection's state, which the table reads. A redirect updates it without taking a lock.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use hopwell_core::UserId;

use super::{BASE_BYTES, Connections, holder::Holder};

const LARGE_REQUEST: usize = 16 * 1024;

pub(crate) struct Slot {
    pub(super) connections: Arc<Connections>,
    pub(super) id: u64,
    /// This changes only under the table's lock.
    pub(super) bytes: AtomicUsize,
    pub(super) is_evicted: AtomicBool,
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
            is_evicted: false.into(),
            peer,
            holder: peer.0.into(),
            last_active: id.into(),
            unanswered: 0.into(),
            protections: 0.into(),
        })
    }

    /// Returns the bytes that have arrived since the last response. Only the first read counts as
    /// activity, so that a client gains nothing by trickling bytes.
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

    pub fn is_evicted(&self) -> bool {
        self.is_evicted.load(Relaxed)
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

    /// Attributes a trusted proxy's connection to the client whose request it carries.
    pub fn attribute_to(self: &Arc<Self>, client: IpAddr) -> Attribution {
        if self.is_proxy() {
            self.holder.store(Holder::network(client).0, Relaxed);
        }
        Attribution(self.clone())
    }

    /// Returns `false` for a proxy's connection after a large request. Buffers never shrink, so
    /// anonymous clients could otherwise fill the memory that is reserved for proxies.
    pub fn is_worth_keeping(&self) -> bool {
        !self.is_proxy() || self.unanswered.load(Relaxed) <= LARGE_REQUEST
    }

    pub(super) fn is_proxy(&self) -> bool {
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
    /// Raises the charge, which can evict any connection, including this one.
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

/// Attributes the connection to its peer again when it is dropped.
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
