//! Purging Hopwell's redirects from nginx, Cloudflare and Fastly.
//!
//! This crate is internal: its interface may change in any release.

mod cdn;
mod edge_url;
mod http;
mod nginx;
mod token_bucket;

use std::sync::Arc;

pub use edge_url::EdgeUrl;
use hopwell_core::{InvalidValue, ports::Edge};

use crate::{
    cdn::{Cdn, Cloudflare, Fastly},
    edge_url::Kind,
    nginx::Nginx,
};

/// Creates a client without sending anything. Reuse the client, because it tracks the rate limit.
pub fn connect(url: &EdgeUrl) -> Result<Arc<dyn Edge>, InvalidValue> {
    let name = url.to_string();
    Ok(match &url.kind {
        Kind::Nginx { listener, tls } => Arc::new(Nginx::new(name, listener, tls.as_ref())?),
        Kind::Cloudflare(account) => Arc::new(Cdn::<Cloudflare>::new(name, account)?),
        Kind::Fastly(account) => Arc::new(Cdn::<Fastly>::new(name, account)?),
    })
}
