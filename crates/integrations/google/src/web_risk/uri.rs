//! What Web Risk is told of a destination.

use hopwell_core::{Canonical, Destination};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use url::form_urlencoded::byte_serialize;

use crate::failure::Failure;

/// Once encoded as a parameter. The request then fits the 8 KiB that gateways commonly allow.
const MAX_BYTES: usize = 7_000;
/// No longer name exists in the DNS.
const MAX_HOST_BYTES: usize = 253;

/// The service wants a URI by RFC 2396, which forbids these. The canonical form has them bare.
const FORBIDDEN: &AsciiSet = &AsciiSet::EMPTY
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// The canonical form, which has no user or fragment, and no padding to push a listed path
/// beyond the cut. `None` if the host is all dots, and so leads nowhere.
pub fn of(destination: &Destination) -> Result<Option<String>, Failure> {
    let Canonical { host, mut path, query } =
        Canonical::of(destination).ok_or(Failure::DamagedDestination)?;
    // Lists name the end of a host and the start of a path, so those are what is kept.
    let host = host.as_str();
    let host = host[host.len().saturating_sub(MAX_HOST_BYTES)..].trim_start_matches('.');
    if host.is_empty() {
        return Ok(None);
    }
    path.extend(query.map(|query| format!("?{query}")));
    let scheme = if destination.as_str().starts_with("http:") { "http" } else { "https" };
    let mut uri = format!("{scheme}://{host}{}", utf8_percent_encode(&path, FORBIDDEN));
    uri.truncate(fitting(uri.as_bytes()));
    Ok(Some(uri))
}

/// How many of its bytes fit, short of an escape that would be split.
fn fitting(uri: &[u8]) -> usize {
    let mut sent = 0;
    let first_over = uri.chunks(1).position(|byte| {
        sent += byte_serialize(byte).map(str::len).sum::<usize>();
        sent > MAX_BYTES
    });
    match first_over.map(|end| &uri[..end]) {
        Some([kept @ .., b'%'] | [kept @ .., b'%', _] | kept) => kept.len(),
        None => uri.len(),
    }
}

#[cfg(test)]
mod tests;
