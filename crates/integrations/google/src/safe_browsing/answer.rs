//! The answer of `hashes:search`. The reference shows JSON, but the service speaks protobuf.

use hopwell_core::ports::Threat;
use jiff::SignedDuration;
use prost::Message;

use super::Hash;
use crate::{failure::Failure, verdict::gravest};

pub struct Answer {
    pub listings: Vec<Listing>,
    /// For every prefix that was asked about, listed or not.
    pub cache_duration: SignedDuration,
}

#[derive(Clone, Copy)]
pub struct Listing {
    pub hash: Hash,
    /// `None` if it is listed for nothing that is to be enforced.
    pub threat: Option<Threat>,
}

impl Answer {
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
    Ok(Listing { hash, threat: gravest(details.iter().filter_map(threat)) })
}

fn threat(detail: &FullHashDetail) -> Option<Threat> {
    // CANARY is never enforced, FRAME_ONLY only on frames, while a link leads to a whole page,
    // and an unknown attribute voids its detail. That leaves none.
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

// The numbers are those of the package `google.security.safebrowsing.v5`.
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

/// Without its nanoseconds, which rounds it down.
#[derive(Message)]
struct Duration {
    #[prost(int64, tag = "1")]
    seconds: i64,
}
