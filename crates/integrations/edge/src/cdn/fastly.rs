//! Fastly's API for purging several surrogate keys. Its rate limit counts keys, across the account.

use std::time::{Duration, SystemTime};

use hopwell_core::Rate;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Api, PurgeError, Response};

pub struct Fastly;

impl Api for Fastly {
    const URL_FORM: &str = "fastly://TOKEN@SERVICE_ID";
    const ENDPOINT: &str = "https://api.fastly.com";
    const BATCH_LIMIT: usize = 256;
    const RATE: Rate = Rate::new(100_000, 3_600);
    /// The limit is an average over an hour, with no stated burst.
    const BURST: u32 = 1_024;

    fn is_id(text: &str) -> bool {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }

    fn path(service: &str) -> String {
        format!("/service/{service}/purge")
    }

    fn log_challenge(service: &str) -> Option<String> {
        Some(hex::encode(Sha256::digest(service)))
    }

    fn cost(tags: usize) -> u32 {
        tags.try_into().unwrap_or(u32::MAX)
    }

    /// Sends a hard purge. `Fastly-Soft-Purge` would let a blocked link be served as stale.
    fn request(post: RequestBuilder, token: &str, tags: &[&str]) -> RequestBuilder {
        post.header("fastly-key", token).json(&json!({"surrogate_keys": tags}))
    }

    /// A successful response has a purge id for each key.
    fn check(response: &Response, tags: &[&str]) -> Result<(), PurgeError> {
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        if response.status == StatusCode::OK && tags.iter().all(|tag| body[tag].is_string()) {
            return Ok(());
        }
        let words: Vec<_> = ["msg", "detail"].iter().filter_map(|key| body[key].as_str()).collect();
        let is_over_limit = response.status == StatusCode::TOO_MANY_REQUESTS;
        Err(PurgeError {
            reason: (!words.is_empty()).then(|| words.join(": ")),
            is_over_limit,
            // Fastly sends this header on other responses too.
            retry_after: until_reset(response).filter(|_| is_over_limit),
        })
    }
}

fn until_reset(response: &Response) -> Option<Duration> {
    let reset = response.headers.get("fastly-ratelimit-reset")?.to_str().ok()?.parse().ok()?;
    Duration::from_secs(reset).checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
}
