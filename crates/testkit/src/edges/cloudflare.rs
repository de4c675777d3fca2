//! `POST /zones/{zone_id}/purge_cache`, by tags.

use hopwell_core::Rate;
use serde_json::json;

use super::{
    Cdn, CdnMock, State,
    server::{Call, Reply, is_tag, reply},
};

pub static CDN: Cdn = Cdn {
    scheme: "cloudflare",
    id: "0123456789abcdef0123456789abcdef",
    base_path: "/client/v4",
    rate: Rate::new(5, 60),
    burst: 25,
    answer,
};

const MAX_TAGS: usize = 100;

fn answer(state: &mut State, call: &Call) -> Reply {
    if !call.is_post_to(&format!("{}/zones/{}/purge_cache", CDN.base_path, CDN.id)) {
        return error(404, 7003, "No such zone or route");
    }
    if call.header("authorization") != Some(&format!("Bearer {}", CdnMock::TOKEN)) {
        return error(401, 10000, "Authentication error");
    }
    let fits = |tags: &Vec<String>| {
        (1..=MAX_TAGS).contains(&tags.len()) && tags.iter().all(|tag| is_tag(tag))
    };
    let Some(tags) = call.list("tags").filter(fits) else {
        return error(400, 1012, "Give 1 to 100 tags");
    };
    // Cloudflare's API reference promises no `Retry-After` with this limit.
    if state.bucket.take(1).is_err() {
        return error(429, 1134, "The rate limit is reached");
    }
    state.batches.push(tags);
    reply(200, json!({"success": true, "errors": [], "messages": [], "result": {"id": CDN.id}}))
}

fn error(status: u16, code: u32, message: &str) -> Reply {
    let errors = json!([{"code": code, "message": message}]);
    reply(status, json!({"success": false, "errors": errors, "messages": [], "result": null}))
}
