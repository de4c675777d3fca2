//! Moves the dashboard, the API and password forms from plain HTTP to HTTPS.

use hopwell_core::Domain;
use hopwell_service::{Service, certificates::State};

use super::{client::Peer, header_lines::HeaderLines};
use crate::page::{self, Page};

/// A probe or a scrape is meant for one node, which a redirect to the public address would not reach.
const STAY: [&str; 5] = ["-/healthy", "-/ready", "-/metrics", "robots.txt", "favicon.ico"];

/// Whether one of our routes answers over plain HTTP. `path` has no prefix and no leading slash.
pub(crate) fn is_exempt(path: &str, peer: Peer, headers: &impl HeaderLines) -> bool {
    let is_proxied = headers.has("x-forwarded-for") || headers.has("forwarded");
    let is_api = crate::API_PREFIXES.iter().any(|it| path.starts_with(it));
    let is_local_call = is_api && peer.address.is_loopback() && !is_proxied;
    is_local_call || STAY.contains(&path) || path.starts_with(".well-known/")
}

/// Redirects to the same path over HTTPS. The host is the domain's own, and never the request's.
pub(crate) fn page(service: &Service, domain: &Domain, path: &str, query: &str) -> Page {
    let state = service.certificates.as_ref().map(|all| all.status(domain).state);
    if matches!(state, Some(State::Pending | State::Failed)) {
        return page::NO_CERTIFICATE.clone();
    }
    let mark = if query.is_empty() { "" } else { "?" };
    page::moved(&format!("{}/{path}{mark}{query}", service.public_url().base_of(domain)))
}
