//! Validates a request's host, by the rules of RFC 9112, section 3.2.

use axum::http::{HeaderValue, Request, Version, header::HOST};

use super::header_lines::HeaderLines;

/// Checks that there is exactly one `Host`, with only the characters of a host and a port.
pub(crate) fn has_one_valid(headers: &impl HeaderLines) -> bool {
    let mut lines = headers.lines("host");
    lines.next().is_some_and(is_valid) && lines.next().is_none()
}

/// Returns whether the request's host is valid. The host of an absolute target, or HTTP/2's
/// `:authority`, replaces the header.
pub(crate) fn validate<B>(request: &mut Request<B>) -> bool {
    let may_lack_one = request.version() != Version::HTTP_11 && !request.headers().has("host");
    if !may_lack_one && !has_one_valid(request.headers()) {
        return false;
    }
    let Some(authority) = request.uri().authority() else { return true };
    let host = HeaderValue::from_str(authority.as_str()).ok();
    let Some(host) = host.filter(|host| is_valid(host.as_bytes())) else { return false };
    request.headers_mut().insert(HOST, host);
    true
}

/// Departs from the grammar in two ways. A comma is refused, because a proxy joins two `Host` lines
/// with one. Non-ASCII is accepted, for clients that send `bücher.example` as typed.
fn is_valid(host: &[u8]) -> bool {
    let is_allowed = |byte: &u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b".:-[]_~%!$&'()*+;=".contains(byte)
    };
    // The colons of an IPv6 address come before its closing bracket.
    let after_ipv6 = host.rsplit(|&byte| byte == b']').next().unwrap_or_default();
    let port = after_ipv6.splitn(2, |&byte| byte == b':').nth(1).unwrap_or_default();
    host.iter().all(is_allowed) && port.iter().all(u8::is_ascii_digit)
}
