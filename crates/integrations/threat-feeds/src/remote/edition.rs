//! Stores a response's validators as `LAST_MODIFIED|ETAG`, for conditional requests. Either part
//! may be empty.

use reqwest::header::{ETAG, HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};

pub(super) fn of(headers: &HeaderMap) -> Option<String> {
    let [date, tag] = [LAST_MODIFIED, ETAG]
        .map(|name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default());
    (!date.is_empty() || !tag.is_empty()).then(|| format!("{date}|{tag}"))
}

pub(super) fn conditions(edition: &str) -> HeaderMap {
    let (date, tag) = edition.split_once('|').unwrap_or_default();
    [(IF_MODIFIED_SINCE, date), (IF_NONE_MATCH, tag)]
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .filter_map(|(name, value)| Some((name, value.parse().ok()?)))
        .collect()
}
