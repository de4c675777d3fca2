//! Caching proxies and CDNs: what they may cache, purging it, and counting the clicks that they
//! serve.

mod log;
mod purges;

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    LinkKey, PublicUrl,
    ports::{Edge, EdgeCopy},
};
use jiff::Timestamp;
pub use log::{EdgeHit, LogOutcome};
pub(crate) use purges::Purges;

use crate::{
    Context, Wiring,
    clicks::Clicks,
    resolve::{Redirect, Resolver, Reuse},
};

#[derive(Clone, Default)]
pub struct EdgeConfig {
    /// Zero turns caching at edges off.
    pub ttl: Duration,
    pub purged: Vec<Arc<dyn Edge>>,
}

pub struct Edges {
    context: Arc<Context>,
    config: EdgeConfig,
    public_url: PublicUrl,
    resolver: Arc<Resolver>,
    clicks: Arc<Clicks>,
    seen: log::SeenRequests,
}

impl Edges {
    pub(crate) fn new(wiring: &Wiring, resolver: &Arc<Resolver>, clicks: &Arc<Clicks>) -> Self {
        Self {
            context: wiring.context.clone(),
            config: wiring.config.edge.clone(),
            public_url: wiring.config.public_url.clone(),
            resolver: resolver.clone(),
            clicks: clicks.clone(),
            seen: log::SeenRequests::default(),
        }
    }

    pub fn may_cache(&self) -> bool {
        !self.config.ttl.is_zero()
    }

    /// Lets an edge cache a plain link's redirect, but only if the request used the exact URL that
    /// a purge would name. `code` is spelled as in the request's path.
    pub fn offer(&self, redirect: &mut Redirect, host: &[u8], code: &str) {
        let key = &redirect.link.key;
        let own_host = self.public_url.host_of(&key.domain).as_bytes();
        let is_own_host = host.split_at_checked(own_host.len()).is_some_and(|(name, port)| {
            name.eq_ignore_ascii_case(own_host) && matches!(port, [] | [b':', ..])
        });
        // Half of the remaining time, because a second cache in front of the first restarts the
        // TTL, and one second less, because nginx rounds up.
        let left = |expiry: Timestamp| expiry.duration_since(redirect.at).unsigned_abs().as_secs();
        let until_expiry = redirect.expires_at.map(|at| (left(at) / 2).saturating_sub(1));
        let seconds = until_expiry.unwrap_or(u64::MAX).min(self.config.ttl.as_secs());
        // A node that lags behind the change feed could serve the old destination after its purge.
        if redirect.reuse == Reuse::Never
            && seconds > 0
            && is_own_host
            && code == key.code.in_path().to_string()
            && self.resolver.is_current()
        {
            redirect.reuse = Reuse::ByEdge { seconds: seconds.try_into().unwrap_or(u32::MAX) };
        }
    }

    /// Returns a challenge response for each edge that asks for proof before it sends its logs
    /// here.
    pub fn log_challenges(&self) -> Vec<String> {
        self.config.purged.iter().filter_map(|edge| edge.log_challenge()).collect()
    }

    pub fn tag(&self, key: &LinkKey) -> String {
        edge_tag(&self.context, key)
    }
}

/// Edges store this tag, so its format must never change.
fn edge_tag(context: &Context, key: &LinkKey) -> String {
    format!("hw-{:016x}", context.hash(&format!("edge {}/{}", key.domain.as_stored(), key.code)))
}

fn edge_copy(context: &Context, public_url: &PublicUrl, key: &LinkKey) -> EdgeCopy {
    let prefix = if key.domain.host().is_some() { "" } else { public_url.prefix() };
    EdgeCopy {
        host: public_url.host_of(&key.domain).into(),
        path: format!("{prefix}/{}", key.code.in_path()),
        tag: edge_tag(context, key),
    }
}
