//! Who is at the far end of a request, behind any proxies that are trusted.

use std::net::{IpAddr, SocketAddr};

use axum::{
    extract::FromRequestParts,
    http::{HeaderName, StatusCode, request::Parts},
};
use hopwell_core::Country;
use ipnet::IpNet;

use crate::header_lines::HeaderLines;

/// It has no `Debug`, so that the address cannot slip into a log.
#[derive(Clone, Copy)]
pub struct Client {
    /// An IPv4 address is never in its IPv6 form.
    pub address: IpAddr,
    /// What a trusted proxy says.
    pub country: Option<Country>,
}

/// Whose headers are believed. By default nobody's are.
#[derive(Debug, Clone, Default)]
pub struct Proxies {
    pub trusted: Vec<IpNet>,
    /// The first of these that a request has gives its country.
    pub country_headers: Vec<HeaderName>,
}

/// The other end of a connection.
#[derive(Clone, Copy)]
pub(crate) struct Peer {
    pub address: IpAddr,
    pub is_trusted: bool,
}

impl Proxies {
    pub fn may_name_countries(&self) -> bool {
        !self.trusted.is_empty() && !self.country_headers.is_empty()
    }

    pub(crate) fn peer(&self, address: IpAddr) -> Peer {
        let address = address.to_canonical();
        Peer { address, is_trusted: self.trusted.iter().any(|network| network.contains(&address)) }
    }

    pub(crate) fn client(&self, peer: Peer, headers: &impl HeaderLines) -> Client {
        if !peer.is_trusted {
            return Client { address: peer.address, country: None };
        }
        Client { address: self.first_stranger(peer, headers), country: self.country(headers) }
    }

    /// Each proxy appends its own peer, so only the entries up to the first stranger from the right
    /// were written by a proxy of ours. If there is no address for one, the last proxy stands in.
    fn first_stranger(&self, mut hop: Peer, headers: &impl HeaderLines) -> IpAddr {
        let lines = headers.lines("x-forwarded-for").rev();
        let entries = lines.flat_map(|line| line.rsplit(|&byte| byte == b','));
        let entries = entries.map(<[u8]>::trim_ascii).filter(|entry| !entry.is_empty());
        for address in entries.map_while(address) {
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

/// Some proxies add the port, and brackets with or without one.
pub(crate) fn address(entry: &[u8]) -> Option<IpAddr> {
    let entry = str::from_utf8(entry).ok()?;
    (entry.parse().ok())
        .or_else(|| entry.parse().ok().map(|socket: SocketAddr| socket.ip()))
        .or_else(|| entry.strip_prefix('[')?.strip_suffix(']')?.parse().ok())
}

/// The app gives every request that it routes its client.
impl<S: Sync> FromRequestParts<S> for Client {
    type Rejection = StatusCode;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        request.extensions.get().copied().ok_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

#[cfg(test)]
mod tests;
