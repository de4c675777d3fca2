//! Whose memory a connection counts as.

use std::net::IpAddr;

use hopwell_core::{UserId, reach};

/// One number, so that it fits an atomic. Its last two bits say which kind it is. It has no
/// `Debug`, so that a network cannot slip into a log.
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

    /// The end of an id is random.
    pub fn user(id: UserId) -> Self {
        Self((u128::from_be_bytes(id.to_bytes()) as u64) << 2 | USER)
    }

    pub fn is_user(self) -> bool {
        self.0 & KIND == USER
    }
}
