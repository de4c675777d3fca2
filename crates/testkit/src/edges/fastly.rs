//! `POST /service/{service_id}/purge`, with the keys in a header or in the body.

use std::time::SystemTime;

use hopwell_core::Rate;
use serde_json::json;

use super::{
    Cdn, CdnMock, State,
    server::{Call, Reply, is_tag, reply},
};

pub static CDN: Cdn = Cdn {
    scheme: "fastly",
    id: "MockService0123456789a",
    base_path: "",
    rate: Rate::new(100_000, 3_600),
    burst: 100_000,
    answer,
};

const MAX_KEYS: usize = 256;

fn answer(state: &mut State, call: &Call) -> Reply {
    if !call.is_post_to(&format!("/service/{}/purge", CDN.id)) {
        return reply(404, json!({"msg": "Record not found", "detail": "No such service"}));
    }
    if call.header("fastly-key") != Some(CdnMock::TOKEN) {
        return reply(401, json!({"msg": "The credentials are missing or invalid"}));
    }
    let in_header = call.header("surrogate-key").map(|keys| keys.split(' ').map(Into::into));
    let keys = in_header.map(Iterator::collect).or_else(|| call.list("surrogate_keys"));
    let fits = |keys: &Vec<String>| {
        (1..=MAX_KEYS).contains(&keys.len()) && keys.iter().all(|key| is_tag(key))
    };
    let Some(keys) = keys.filter(fits) else {
        return reply(400, json!({"msg": "Bad request", "detail": "Give 1 to 256 keys"}));
    };
    if let Err(wait) = state.bucket.take(keys.len()) {
        let reset = (SystemTime::UNIX_EPOCH.elapsed().unwrap() + wait).as_secs() + 1;
        let mut refusal = reply(429, json!({"msg": "The rate limit is reached"}));
        refusal.headers_mut().insert("fastly-ratelimit-remaining", 0.into());
        refusal.headers_mut().insert("fastly-ratelimit-reset", reset.into());
        return refusal;
    }
    let ids = keys.iter().zip(1..).map(|(key, n)| (key, format!("{}-{n}", state.requests)));
    let receipt = reply(200, ids.collect());
    // A soft purge only marks copies as stale, and they may still be served.
    if call.header("fastly-soft-purge").is_none() {
        state.batches.push(keys);
    }
    receipt
}
