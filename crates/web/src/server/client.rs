//! Finds a request's client, behind any trusted proxies.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::{Arc, OnceLock},
};

use axum::{
    extract::FromRequestParts,
    http::{HeaderName, StatusCode, request::Parts},
};
use hopwell_core::{Country, reach};
use ipnet::IpNet;

use super::header_lines::HeaderLines;

/// This has no `Debug`, so that the address cannot end up in a log.
#[derive(Clone, Copy)]
pub struct Client {
    /// An IPv4 address is never in its IPv6 form.
    pub address: IpAddr,
    /// The address that rate limits use. It differs from `address` only behind an untrusted proxy.
    pub limited_as: IpAddr,
    /// The country that a trusted proxy reports.
    pub country: Option<Country>,
    /// The request came unencrypted, although this server speaks HTTPS.
    pub should_use_https: bool,
}

/// The proxies whose headers are trusted.
#[derive(Debug, Clone, Default)]
pub struct Proxies {
    pub trusted: Vec<IpNet>,
    /// The first of these headers that a request has gives its country.
    pub country_headers: Vec<HeaderName>,
    untrusted_proxy: Arc<OnceLock<IpAddr>>,
}

/// The other end of a connection.
#[derive(Clone, Copy)]
pub(crate) struct Peer {
    pub address: IpAddr,
    pub is_trusted: bool,
    pub is_encrypted: bool,
    /// The connection is to the plain port of a server that also has one for HTTPS.
    pub could_use_https: bool,
}

impl Proxies {
    pub fn new(trusted: Vec<IpNet>, country_headers: Vec<HeaderName>) -> Self {
        Self { trusted, country_headers, untrusted_proxy: Arc::default() }
    }

    /// Returns a private, untrusted address that has sent `X-Forwarded-For`, with the value of
    /// `trusted_proxies` that would trust it too.
    pub(crate) fn untrusted_proxy(&self) -> Option<(IpAddr, String)> {
        let untrusted_proxy = *self.untrusted_proxy.get()?;
        let shown = |net: &IpNet| match net.prefix_len() == net.max_prefix_len() {
            true => net.addr().to_string(),
            false => net.to_string(),
        };
        let all: Vec<_> =
            self.trusted.iter().map(shown).chain([untrusted_proxy.to_string()]).collect();
        Some((untrusted_proxy, all.join(",")))
    }

    pub fn provides_countries(&self) -> bool {
        !self.trusted.is_empty() && !self.country_headers.is_empty()
    }

    pub(crate) fn peer(&self, address: IpAddr) -> Peer {
        let address = address.to_canonical();
        let is_trusted = self.trusted.iter().any(|network| network.contains(&address));
        Peer { address, is_trusted, is_encrypted: false, could_use_https: false }
    }

    pub(crate) fn client(&self, peer: Peer, headers: &impl HeaderLines) -> Client {
        if !peer.is_trusted {
            let limited_as = self.behind_untrusted_proxy(peer, headers).unwrap_or(peer.address);
            let should_use_https = peer.could_use_https;
            return Client { address: peer.address, limited_as, country: None, should_use_https };
        }
        let address = self.rightmost_untrusted(peer, headers);
        // A proxy that has ended TLS itself would be redirected for ever.
        let is_https =
            |scheme: &[u8]| scheme.get(..5).is_some_and(|it| it.eq_ignore_ascii_case(b"https"));
        let should_use_https =
            peer.could_use_https && !headers.lines("x-forwarded-proto").any(is_https);
        Client { address, limited_as: address, country: self.country(headers), should_use_https }
    }

    /// Returns the rate-limit address for a client behind a private, untrusted proxy.
    ///
    /// If all such clients shared one limit, one of them could lock the others out. The forwarded
    /// address therefore selects one of 256 groups, which is also the most that forging it can
    /// gain. Each group is given a private IPv6 network of its own.
    fn behind_untrusted_proxy(&self, peer: Peer, headers: &impl HeaderLines) -> Option<IpAddr> {
        if !reach::is_private(peer.address) {
            return None;
        }
        let forwarded = forwarded_addresses(headers).next()?;
        if self.untrusted_proxy.set(peer.address).is_ok() {
            tracing::warn!(
                "a private address that is not in trusted_proxies sends X-Forwarded-For, so all its \
                 visitors count as one; the dashboard shows administrators the setting to use"
            );
        }
        let fold = |address| {
            let octets = reach::octets(reach::subscriber(address));
            u16::from(
                octets.into_iter().fold(0_u8, |sum, it| sum.wrapping_mul(31).wrapping_add(it)),
            )
        };
        Some(Ipv6Addr::new(0xfd00, fold(peer.address), fold(forwarded), 0, 0, 0, 0, 0).into())
    }

    /// Returns the rightmost untrusted address in `X-Forwarded-For`. Each proxy appends its peer,
    /// so entries further left may be forged. If there is no such address, returns the farthest
    /// proxy.
    fn rightmost_untrusted(&self, mut hop: Peer, headers: &impl HeaderLines) -> IpAddr {
        for address in forwarded_addresses(headers) {
            hop = self.peer(address);
            if !hop.is_trusted {
                break;
            }
        }
        hop.address
    }

    fn country(&self, headers: &impl HeaderLines) -> Option<Country> {
        let last_line = |name: &HeaderName| headers.lines(name.as_str()).next_back();
        Country::if_known(self.country_headers.iter().find_map(last_line)?)
    }
}

/// Returns the addresses from right to left, up to the first entry that is not an address.
fn forwarded_addresses(headers: &impl HeaderLines) -> impl Iterator<Item = IpAddr> {
    let lines = headers.lines("x-forwarded-for").rev();
    let entries = lines.flat_map(|line| line.rsplit(|&byte| byte == b','));
    entries.map(<[u8]>::trim_ascii).filter(|entry| !entry.is_empty()).map_while(address)
}

/// Parses an address. Some proxies add a port, brackets, or both.
pub(crate) fn address(entry: &[u8]) -> Option<IpAddr> {
    let entry = str::from_utf8(entry).ok()?;
    (entry.parse().ok())
        .or_else(|| entry.parse().ok().map(|socket: SocketAddr| socket.ip()))
        .or_else(|| entry.strip_prefix('[')?.strip_suffix(']')?.parse().ok())
}

/// [`App`](crate::App) adds the client to the extensions of every request that it routes.
impl<S: Sync> FromRequestParts<S> for Client {
    type Rejection = StatusCode;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        request.extensions.get().copied().ok_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

#[cfg(test)]
mod tests;
