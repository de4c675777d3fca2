//! Safe Browsing v5 in its no-storage real-time mode: `hashes:search` behind a cache of prefixes.

mod expressions;
mod result;

use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::URL_SAFE};
use hopwell_core::{
    Canonical, Destination,
    ports::{Advisor, SourceError, Threat, ThreatService},
};
use jiff::{SignedDuration, Timestamp};
use quick_cache::sync::Cache;
use result::{Listing, SearchResult};
use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    api::Api,
    failure::Failure,
    verdict::{Cached, MAX_THREAT_AGE, most_severe},
};

const ORIGIN: &str = "https://safebrowsing.googleapis.com";
const CACHED_PREFIXES: usize = 100_000;
/// The longest that Google's API reference allows a client to cache an empty result.
const MAX_CLEAN_AGE: SignedDuration = SignedDuration::from_hours(24);

type Hash = [u8; 32];
type Prefix = [u8; 4];

pub struct SafeBrowsing {
    api: Api,
    cache: Cache<Prefix, Cached<Box<[Listing]>>>,
}

#[async_trait]
impl ThreatService for SafeBrowsing {
    fn advisor(&self) -> Advisor {
        Advisor::SafeBrowsing
    }

    fn is_cached(&self, destination: &Destination, now: Timestamp) -> bool {
        hashes_of(destination).is_ok_and(|hashes| self.cached_verdict(&hashes, now).is_ok())
    }

    async fn check(
        &self,
        destination: &Destination,
        now: Timestamp,
    ) -> Result<Option<Threat>, SourceError> {
        let hashes = hashes_of(destination)?;
        let mut unknown = match self.cached_verdict(&hashes, now) {
            Ok(threat) => return Ok(threat),
            Err(unknown) => unknown,
        };
        // Sort the prefixes, because their order would reveal which one is the bare host's.
        unknown.sort_unstable();
        unknown.dedup();
        let result = self.search(&unknown).await?;
        self.cache_response(&unknown, &result, now);
        Ok(threat_to(&hashes, &result.listings))
    }
}

impl SafeBrowsing {
    pub fn new(key: &str, endpoint: Option<&Url>) -> Result<Self, Failure> {
        let api = Api::new(endpoint.map_or(ORIGIN, Url::as_str), "/v5/hashes:search", key)?;
        Ok(Self { api, cache: Cache::new(CACHED_PREFIXES) })
    }

    /// Returns the cached verdict, or else the prefixes that must be looked up.
    fn cached_verdict(
        &self,
        hashes: &[Hash],
        now: Timestamp,
    ) -> Result<Option<Threat>, Vec<Prefix>> {
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for prefix in hashes.iter().map(prefix_of) {
            match self.cache.get(&prefix).filter(|cached| cached.is_fresh(now)) {
                Some(cached) => known.extend(cached.value),
                None => unknown.push(prefix),
            }
        }
        let threat = threat_to(hashes, &known);
        if threat.is_some() || unknown.is_empty() { Ok(threat) } else { Err(unknown) }
    }

    async fn search(&self, prefixes: &[Prefix]) -> Result<SearchResult, Failure> {
        let prefixes: Vec<_> = prefixes.iter().map(|prefix| URL_SAFE.encode(prefix)).collect();
        let mut query = vec![("alt", "proto")];
        query.extend(prefixes.iter().map(|prefix| ("hashPrefixes", prefix.as_str())));
        SearchResult::read(&self.api.get(&query).await?)
    }

    fn cache_response(&self, prefixes: &[Prefix], result: &SearchResult, now: Timestamp) {
        for &prefix in prefixes {
            let listings = result.listings.iter().copied();
            let value: Box<[_]> = listings.filter(|it| prefix_of(&it.hash) == prefix).collect();
            let max_age = if value.is_empty() { MAX_CLEAN_AGE } else { MAX_THREAT_AGE };
            let lifetime = result.cache_duration.min(max_age);
            self.cache.insert(prefix, Cached { value, fetched_at: now, lifetime });
        }
    }
}

fn hashes_of(destination: &Destination) -> Result<Vec<Hash>, Failure> {
    let address = Canonical::of(destination).ok_or(Failure::DamagedDestination)?;
    Ok(expressions::of(&address).iter().map(|text| Sha256::digest(text).into()).collect())
}

fn prefix_of(&[a, b, c, d, ..]: &Hash) -> Prefix {
    [a, b, c, d]
}

/// Matches full hashes only, because unrelated addresses share prefixes.
fn threat_to(hashes: &[Hash], listings: &[Listing]) -> Option<Threat> {
    most_severe(listings.iter().filter(|it| hashes.contains(&it.hash)).filter_map(|it| it.threat))
}

#[cfg(test)]
mod tests;
