//! Ports on loopback: finding free ones, and talking to them.

use std::{
    net::{Ipv4Addr, TcpListener, TcpStream},
    ops::Range,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result};

/// Below the ports that Linux hands out by itself, one of which any connection could take while a
/// slow server is still starting.
const RANGE: Range<u16> = 20_000..32_000;

pub fn free() -> Result<u16> {
    static GIVEN: Mutex<Vec<u16>> = Mutex::new(Vec::new());
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    let port = RANGE
        .map(|_| fastrand::u16(RANGE))
        .find(|port| {
            !given.contains(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()
        })
        .context("cannot listen on any port of 127.0.0.1")?;
    given.push(port);
    Ok(port)
}

pub fn connect(port: u16) -> Result<TcpStream> {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    Ok(stream)
}
