//! Who a connection's memory is attributed to: a network, a user, or the trusted proxies.

use std::net::IpAddr;

use hopwell_core::{UserId, reach};

/// A holder is one number, so that it fits in an atomic. Its two lowest bits give its kind. It has
/// no `Debug`, so that a network cannot end up in a log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Holder(pub u64);

const IPV4: u64 = 0;
const IPV6: u64 = 1;
const USER: u64 = 2;
const KIND: u64 = 3;

impl Holder {
    pub const PROXIES: Self = Self(u64::MAX);

    pub fn network(address: IpAddr) -> Self {
        match reach::network(address) {
            IpAddr::V4(network) => Self(u64::from(network.to_bits()) | IPV4),
            IpAddr::V6(network) => Self((network.to_bits() >> 64) as u64 | IPV6),
        }
    }

    /// Uses the low bits of the id, which are random.
    pub fn user(id: UserId) -> Self {
        Self((u128::from_be_bytes(id.to_bytes()) as u64) << 2 | USER)
    }

    pub fn is_user(self) -> bool {
        self.0 & KIND == USER
    }
}
