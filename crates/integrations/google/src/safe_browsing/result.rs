//! The response of `hashes:search`. Google's API reference shows JSON, but the service sends
//! protobuf.

use hopwell_core::ports::Threat;
use jiff::SignedDuration;
use prost::Message;

use super::Hash;
use crate::{failure::Failure, verdict::most_severe};

pub struct SearchResult {
    pub listings: Vec<Listing>,
    /// Applies to every prefix in the request, listed or not.
    pub cache_duration: SignedDuration,
}

#[derive(Clone, Copy)]
pub struct Listing {
    pub hash: Hash,
    /// `None` if none of the hash's listings is meant to be enforced.
    pub threat: Option<Threat>,
}

impl SearchResult {
    pub fn read(body: &[u8]) -> Result<Self, Failure> {
        let response = SearchHashesResponse::decode(body)
            .or(Err(Failure::Unreadable("it is not the expected protobuf")))?;
        // An empty body is valid protobuf too, and must not pass for a clean verdict.
        let Duration { seconds } =
            response.cache_duration.ok_or(Failure::Unreadable("it has no cache duration"))?;
        Ok(Self {
            listings: response.full_hashes.iter().map(listing).collect::<Result<_, _>>()?,
            cache_duration: SignedDuration::from_secs(seconds),
        })
    }
}

fn listing(FullHash { full_hash, details }: &FullHash) -> Result<Listing, Failure> {
    let hash = full_hash[..].try_into().or(Err(Failure::Unreadable("a hash is not 32 bytes")))?;
    Ok(Listing { hash, threat: most_severe(details.iter().filter_map(threat)) })
}

fn threat(detail: &FullHashDetail) -> Option<Threat> {
    // Any attribute disqualifies the detail. CANARY is never enforced, FRAME_ONLY applies only to
    // frames, and an unknown attribute must be ignored together with its detail.
    if !detail.attributes.is_empty() {
        return None;
    }
    match detail.threat_type {
        1 => Some(Threat::Malware),
        2 => Some(Threat::Phishing),
        3 => Some(Threat::UnwantedSoftware),
        4 => Some(Threat::HarmfulApp),
        _ => None,
    }
}

// The field numbers come from the package `google.security.safebrowsing.v5`.
#[derive(Message)]
struct SearchHashesResponse {
    #[prost(message, repeated, tag = "1")]
    full_hashes: Vec<FullHash>,
    #[prost(message, optional, tag = "2")]
    cache_duration: Option<Duration>,
}

#[derive(Message)]
struct FullHash {
    #[prost(bytes = "vec", tag = "1")]
    full_hash: Vec<u8>,
    #[prost(message, repeated, tag = "2")]
    details: Vec<FullHashDetail>,
}

#[derive(Message)]
struct FullHashDetail {
    #[prost(int32, tag = "1")]
    threat_type: i32,
    #[prost(int32, repeated, tag = "2")]
    attributes: Vec<i32>,
}

/// A protobuf duration. The nanoseconds are left out, which rounds it down.
#[derive(Message)]
struct Duration {
    #[prost(int64, tag = "1")]
    seconds: i64,
}
