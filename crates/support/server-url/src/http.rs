//! What the HTTP clients of these servers have in common.

use std::{error::Error, iter};

use reqwest::{Client, ClientBuilder, Response, Url, redirect};
use url::Host;

pub const USER_AGENT: &str = concat!("hopwell/", env!("CARGO_PKG_VERSION"));

/// Starts an HTTP/1 client that follows no redirect, which would carry a secret to another host.
pub fn client_for(server: &Url) -> ClientBuilder {
    let builder = Client::builder().http1_only().redirect(redirect::Policy::none());
    // Skip the system's root certificates, so that plain HTTP works on a machine that has none.
    if server.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// Reads a response's body. Returns `None` if it is larger than `max_bytes`.
pub async fn body(response: &mut Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// Returns the innermost error, because the outer ones say only that a request to a URL failed.
pub fn root_cause(error: reqwest::Error) -> String {
    let error: &dyn Error = &error.without_url();
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// A proxy would take such an address for its own, so requests to it bypass the proxy.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
