//! Tells public addresses and hosts from private ones, and groups IP addresses by network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::CanonicalHost;

/// Names that no public resolver has, and services that resolve a name to any address in it.
const PRIVATE_DOMAINS: &str = "localhost localdomain local internal intranet private corp home \
    lan home.arpa localtest.me lvh.me nip.io sslip.io traefik.me vcap.me";

/// URL shorteners at which anybody can hide any address. A brand's own, such as youtu.be, is not
/// listed.
const SHORTENERS: &str = "adf.ly bit.do bit.ly bitly.com bl.ink buff.ly chilp.it clck.ru cutt.ly \
    cutt.us da.gd dub.sh goo.gl goo.su is.gd j.mp kutt.it lnkd.in ouo.io ow.ly page.link qrco.de \
    rb.gy rebrand.ly s.id short.gy short.io shorte.st shorturl.at soo.gd surl.li t.co t.ly t2m.io \
    tiny.cc tiny.one tinyurl.com tr.im u.to urlz.fr v.gd vk.cc x.gd";

/// The ranges for documentation count as public, so that examples behave as real addresses do.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                // "This network", carrier NAT, benchmarks, multicast and reserved.
                || matches!(address.octets(), [0, ..] | [100, 64..128, ..] | [198, 18..20, ..] | [224..=255, ..])
        }
        // All public IPv6 addresses are in 2000::/3.
        IpAddr::V6(address) => address.segments()[0] >> 13 != 1,
    }
}

/// Returns the prefix that one customer gets: an IPv4 address, or an IPv6 /64.
pub fn subscriber(address: IpAddr) -> IpAddr {
    prefix(address, 32, 64)
}

/// Returns the prefix that one organisation easily gets: an IPv4 /24, or an IPv6 /48.
pub fn network(address: IpAddr) -> IpAddr {
    prefix(address, 24, 48)
}

/// Returns the prefix that counts as one reporter of abuse. A /64 would be too narrow, since a home
/// with a /56 has 256 of them.
pub fn household(address: IpAddr) -> IpAddr {
    prefix(address, 32, 48)
}

/// Returns 16 bytes that are the same for an IPv4 address and its IPv6-mapped form.
pub fn octets(address: IpAddr) -> [u8; 16] {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
        IpAddr::V6(address) => address.octets(),
    }
}

fn prefix(address: IpAddr, v4_bits: u32, v6_bits: u32) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V4(ip) => Ipv4Addr::from_bits(ip.to_bits() & u32::MAX << (32 - v4_bits)).into(),
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & u128::MAX << (128 - v6_bits)).into(),
    }
}

impl CanonicalHost {
    /// Judges the host by its spelling alone, with no DNS lookup.
    pub fn is_private(&self) -> bool {
        match self.ip() {
            Some(address) => is_private(address),
            None => !self.as_str().contains('.') || self.is_under_any(PRIVATE_DOMAINS),
        }
    }

    pub fn is_shortener(&self) -> bool {
        self.is_under_any(SHORTENERS)
    }

    fn is_under_any(&self, domains: &str) -> bool {
        self.and_parents().any(|name| domains.split(' ').any(|domain| domain == name))
    }
}

#[cfg(test)]
mod tests;
