//! Which host a request is for, by the rules of RFC 9112, section 3.2.

use axum::http::{HeaderValue, Request, Version, header::HOST};

use super::header_lines::HeaderLines;

/// Whether there is exactly one `Host`, and it has only the characters of a host and a port.
pub(crate) fn has_one_valid(headers: &impl HeaderLines) -> bool {
    let mut lines = headers.lines("host");
    lines.next().is_some_and(is_valid) && lines.next().is_none()
}

/// Says whether the request may be served. The host of an absolute target replaces the header.
pub(crate) fn settle<B>(request: &mut Request<B>) -> bool {
    let may_lack_one = request.version() < Version::HTTP_11 && !request.headers().has("host");
    if !may_lack_one && !has_one_valid(request.headers()) {
        return false;
    }
    let Some(authority) = request.uri().authority() else { return true };
    let host = HeaderValue::from_str(authority.as_str()).ok();
    let Some(host) = host.filter(|host| is_valid(host.as_bytes())) else { return false };
    request.headers_mut().insert(HOST, host);
    true
}

/// The grammar allows a comma, but that is what two lines look like once a proxy has joined them.
/// It allows only ASCII, but a client that sends `bücher.example` as typed can be understood.
fn is_valid(host: &[u8]) -> bool {
    let is_allowed = |byte: &u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b".:-[]_~%!$&'()*+;=".contains(byte)
    };
    // The colons of an IPv6 address come before its closing bracket.
    let after_ipv6 = host.rsplit(|&byte| byte == b']').next().unwrap_or_default();
    let port = after_ipv6.splitn(2, |&byte| byte == b':').nth(1).unwrap_or_default();
    host.iter().all(is_allowed) && port.iter().all(u8::is_ascii_digit)
}
