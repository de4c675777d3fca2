//! Converts a destination to the URI that is sent to Web Risk.

use hopwell_core::{Canonical, Destination};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use url::form_urlencoded::byte_serialize;

use crate::failure::Failure;

/// The limit after encoding as a parameter, so that the request fits gateways' usual 8 KiB.
const MAX_BYTES: usize = 7_000;
/// The maximum length of a DNS name.
const MAX_HOST_BYTES: usize = 253;

/// The service requires an RFC 2396 URI, which forbids these characters. The canonical form leaves
/// them unescaped.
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

/// Returns the canonical form, truncated. That form has no user or fragment, and no padding that
/// could push a listed path past the limit. Returns `None` if the host is only dots.
pub fn of(destination: &Destination) -> Result<Option<String>, Failure> {
    let Canonical { host, mut path, query } =
        Canonical::of(destination).ok_or(Failure::DamagedDestination)?;
    // Keep the end of the host and the start of the path, because listings match on those.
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

/// Returns how many bytes of the URI fit the limit, without splitting a percent-escape.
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
