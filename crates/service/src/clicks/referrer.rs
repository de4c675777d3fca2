//! Reduces a referrer to its host, because the rest of the URL may be private.

use compact_str::CompactString;
use hopwell_core::Traits;
use url::Url;

const DIRECT: &str = "direct";
const MAX_HOST_BYTES: usize = 253;

/// Returns the part before the path, so that all pages of a site share one cache entry.
pub(super) fn origin(referrer: &[u8]) -> &[u8] {
    let slashes = referrer.iter().enumerate().filter(|(_, byte)| b"/?#".contains(byte));
    &referrer[..slashes.map(|(index, _)| index).nth(2).unwrap_or(referrer.len())]
}

pub(super) fn host(origin: &[u8]) -> CompactString {
    if origin.is_empty() {
        return DIRECT.into();
    }
    let url = Url::parse(&String::from_utf8_lossy(origin)).ok();
    // The URL parser does not validate or lowercase the host for schemes such as android-app.
    let host = url.as_ref().and_then(Url::host_str).unwrap_or_default().to_ascii_lowercase();
    let host = host.trim_end_matches('.');
    let host = host.strip_prefix("www.").unwrap_or(host);
    let is_host = (1..=MAX_HOST_BYTES).contains(&host.len())
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte));
    if is_host { host.into() } else { Traits::UNKNOWN.into() }
}

#[cfg(test)]
mod tests;
