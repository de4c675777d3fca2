//! Ports for the servers that a test starts.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

/// Picks free ports below Linux's ephemeral range, so that no outgoing connection takes them.
pub fn free<const N: usize>() -> [SocketAddr; N] {
    let bind = |_| TcpListener::bind((Ipv4Addr::LOCALHOST, fastrand::u16(10_000..20_000))).ok();
    let held = [(); N].map(|()| (0..1_000).find_map(bind).unwrap());
    held.map(|listener| listener.local_addr().unwrap())
}
