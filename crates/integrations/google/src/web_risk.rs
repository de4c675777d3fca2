//! Web Risk's Lookup API: `uris:search` behind a cache, since each call is paid for.

mod uri;

use async_trait::async_trait;
use hopwell_core::{
    Destination,
    ports::{Advisor, SourceError, Threat, ThreatService},
};
use jiff::{SignedDuration, Timestamp};
use quick_cache::sync::{Cache, EntryAction, EntryResult};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    api::Api,
    failure::Failure,
    verdict::{Cached, MAX_THREAT_AGE, most_severe},
};

const ORIGIN: &str = "https://webrisk.googleapis.com";
const CACHED_URIS: usize = 50_000;
/// Google gives a clean result no lifetime. One minute is enough for a batch of links.
const MAX_CLEAN_AGE: SignedDuration = SignedDuration::from_mins(1);

/// The extended-coverage list is left out, because up to a tenth of it may be false positives.
const LISTS: [(&str, Threat); 3] = [
    ("MALWARE", Threat::Malware),
    ("SOCIAL_ENGINEERING", Threat::Phishing),
    ("UNWANTED_SOFTWARE", Threat::UnwantedSoftware),
];

pub struct WebRisk {
    api: Api,
    /// Keyed by hash, so that an entry is small however long its URI is.
    cache: Cache<[u8; 32], Cached<Option<Threat>>>,
}

#[async_trait]
impl ThreatService for WebRisk {
    fn advisor(&self) -> Advisor {
        Advisor::WebRisk
    }

    fn is_cached(&self, destination: &Destination, now: Timestamp) -> bool {
        let Ok(Some(uri)) = uri::of(destination) else { return true };
        let hash: [u8; 32] = Sha256::digest(&uri).into();
        self.cache.peek(&hash).is_some_and(|cached| cached.is_fresh(now))
    }

    async fn check(
        &self,
        destination: &Destination,
        now: Timestamp,
    ) -> Result<Option<Threat>, SourceError> {
        let Some(uri) = uri::of(destination)? else { return Ok(None) };
        let hash: [u8; 32] = Sha256::digest(&uri).into();
        let entry = self.cache.entry_async(&hash, |_, cached| match cached.is_fresh(now) {
            true => EntryAction::Retain(cached.value),
            false => EntryAction::ReplaceWithGuard,
        });
        // While the guard is held, other checks of this URI wait for the one call.
        let guard = match entry.await {
            EntryResult::Retained(threat) => return Ok(threat),
            EntryResult::Vacant(guard) | EntryResult::Replaced(guard, _) => Some(guard),
            EntryResult::Removed(..) | EntryResult::Timeout => None,
        };
        let verdict = self.search(&uri, now).await?;
        let threat = verdict.value;
        if let Some(guard) = guard {
            // If the insert fails, the next check calls the service again.
            let _ = guard.insert(verdict);
        }
        Ok(threat)
    }
}

impl WebRisk {
    pub fn new(key: &str, endpoint: Option<&Url>) -> Result<Self, Failure> {
        let api = Api::new(endpoint.map_or(ORIGIN, Url::as_str), "/v1/uris:search", key)?;
        Ok(Self { api, cache: Cache::new(CACHED_URIS) })
    }

    async fn search(&self, uri: &str, now: Timestamp) -> Result<Cached<Option<Threat>>, Failure> {
        let mut query = Vec::from(LISTS.map(|(list, _)| ("threatTypes", list)));
        query.push(("uri", uri));
        let result: SearchResult = serde_json::from_slice(&self.api.get(&query).await?)
            .or(Err(Failure::Unreadable("it is not the expected JSON")))?;

        let Match { threat_types, expire_time } = result.threat.unwrap_or_default();
        let found = LISTS.iter().filter(|(list, _)| threat_types.iter().any(|it| it == list));
        let value = most_severe(found.map(|&(_, threat)| threat));
        let lifetime = match (value, expire_time) {
            (None, _) => MAX_CLEAN_AGE,
            (Some(_), Some(expiry)) => expiry.duration_since(now).min(MAX_THREAT_AGE),
            (Some(_), None) => SignedDuration::ZERO,
        };
        Ok(Cached { value, fetched_at: now, lifetime })
    }
}

/// The response, which is `{}` if the URI is on no list.
#[derive(Deserialize)]
struct SearchResult {
    threat: Option<Match>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Match {
    threat_types: Vec<String>,
    expire_time: Option<Timestamp>,
}

#[cfg(test)]
mod tests;
