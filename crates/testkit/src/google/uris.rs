//! Web Risk's `uris:search`.

use std::{collections::BTreeSet, time::Duration};

use percent_encoding::percent_decode_str;
use serde_json::json;
use url::{Position, Url};

use super::{
    State,
    server::{Reply, reply, values},
};

const THREAT_TYPES: [&str; 4] =
    ["MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE", "SOCIAL_ENGINEERING_EXTENDED_COVERAGE"];

pub fn search(state: &State, url: &Url) -> Result<Reply, &'static str> {
    let asked = values(url, "threatTypes");
    if asked.is_empty() || !asked.iter().all(|name| THREAT_TYPES.contains(&name.as_str())) {
        return Err("The threat types are missing or unknown.");
    }
    let uri = values(url, "uri").pop().and_then(|uri| Url::parse(&uri).ok());
    let uri = uri.filter(Url::has_host).ok_or("The URI is missing or invalid.")?;

    let found: BTreeSet<_> = (state.listings.iter())
        .filter(|listing| listing.attributes.is_empty() && asked.contains(&listing.threat_type))
        .filter(|listing| listing.expression.as_ref().is_some_and(|it| covers(it, &uri)))
        .map(|listing| &listing.threat_type)
        .collect();
    let expiry = state.now + Duration::from_secs(state.cache_seconds.into());
    let body = match found.is_empty() {
        true => json!({}),
        false => json!({"threat": {"threatTypes": found, "expireTime": expiry}}),
    };
    Ok(reply(200, "application/json", body.to_string()))
}

/// Simpler than Google's matching: hosts and folders cover what is under them at any depth.
fn covers(expression: &str, uri: &Url) -> bool {
    let plain = |text| percent_decode_str(text).collect::<Vec<_>>();
    let (host, listed) = expression.split_at(expression.find('/').unwrap());
    let path = plain(uri.path());
    let is_on_host = format!(".{}", uri.host_str().unwrap()).ends_with(&format!(".{host}"));
    let is_in_folder = listed.ends_with('/') && path.starts_with(&plain(listed));
    let whole = plain(&uri[Position::BeforePath..Position::AfterQuery]);
    is_on_host && (is_in_folder || [path, whole].contains(&plain(listed)))
}
