//! Fastly's purge of several surrogate keys. Its limit counts keys, for the whole account.

use std::time::{Duration, SystemTime};

use hopwell_core::Rate;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Answer, Api, Refusal};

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
        Some(Sha256::digest(service).iter().map(|byte| format!("{byte:02x}")).collect())
    }

    fn cost(tags: usize) -> u32 {
        tags.try_into().unwrap_or(u32::MAX)
    }

    /// Without `Fastly-Soft-Purge`, which would let a blocked link be served as stale.
    fn request(post: RequestBuilder, token: &str, tags: &[&str]) -> RequestBuilder {
        post.header("fastly-key", token).json(&json!({"surrogate_keys": tags}))
    }

    /// A success gives the id of a purge for each key.
    fn check(answer: &Answer, tags: &[&str]) -> Result<(), Refusal> {
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        if answer.status == StatusCode::OK && tags.iter().all(|tag| body[tag].is_string()) {
            return Ok(());
        }
        let words: Vec<_> = ["msg", "detail"].iter().filter_map(|key| body[key].as_str()).collect();
        let is_over_limit = answer.status == StatusCode::TOO_MANY_REQUESTS;
        Err(Refusal {
            reason: (!words.is_empty()).then(|| words.join(": ")),
            is_over_limit,
            // Other answers carry the header too.
            retry_after: until_reset(answer).filter(|_| is_over_limit),
        })
    }
}

fn until_reset(answer: &Answer) -> Option<Duration> {
    let reset = answer.headers.get("fastly-ratelimit-reset")?.to_str().ok()?.parse().ok()?;
    Duration::from_secs(reset).checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
}
