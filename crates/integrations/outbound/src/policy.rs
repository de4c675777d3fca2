//! Decides which IP addresses may be reached.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::LazyLock,
};

use hopwell_core::reach;
use ipnet::IpNet;

/// The special ranges that a link may lead to, but no request: protocol assignments, documentation,
/// the tunnels 6to4 and Teredo, and the address of Azure's host agent.
const SPECIAL: &str = "192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.51.100.0/24 203.0.113.0/24 \
    168.63.129.16/32 2001::/23 2001:db8::/32 2002::/16 3fff::/20";

static SPECIAL_NETWORKS: LazyLock<Vec<IpNet>> =
    LazyLock::new(|| SPECIAL.split(' ').filter_map(|network| network.parse().ok()).collect());

/// Holds the networks that the operator has allowed.
pub(crate) struct Policy(pub Vec<IpNet>);

impl Policy {
    pub fn allows(&self, address: IpAddr) -> bool {
        let address = match address.to_canonical() {
            // A NAT64 gateway passes these on to the IPv4 address at their end.
            IpAddr::V6(ip) if matches!(ip.segments(), [0x64, 0xFF9B, 0, 0, 0, 0, ..]) => {
                Ipv4Addr::from_bits(ip.to_bits() as u32).into()
            }
            address => address,
        };
        let is_in = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&address));
        is_in(&self.0) || !(reach::is_private(address) || is_in(&SPECIAL_NETWORKS))
    }
}

#[cfg(test)]
mod tests;
