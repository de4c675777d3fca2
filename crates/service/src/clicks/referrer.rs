//! A referrer, reduced to its host. The rest of its URL may be private.

use compact_str::CompactString;
use hopwell_core::Traits;
use url::Url;

const DIRECT: &str = "direct";
const MAX_HOST: usize = 253;

/// All that comes before the path, so that the pages of one site share an entry in a cache.
pub(super) fn origin(referrer: &[u8]) -> &[u8] {
    let slashes = referrer.iter().enumerate().filter(|(_, byte)| b"/?#".contains(byte));
    &referrer[..slashes.map(|(index, _)| index).nth(2).unwrap_or(referrer.len())]
}

pub(super) fn host(origin: &[u8]) -> CompactString {
    if origin.is_empty() {
        return DIRECT.into();
    }
    let url = Url::parse(&String::from_utf8_lossy(origin)).ok();
    // The hosts of schemes such as android-app are not checked or lowered by the parser.
    let host = url.as_ref().and_then(Url::host_str).unwrap_or_default().to_ascii_lowercase();
    let host = host.trim_end_matches('.');
    let host = host.strip_prefix("www.").unwrap_or(host);
    let is_host = (1..=MAX_HOST).contains(&host.len())
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte));
    if is_host { host.into() } else { Traits::UNKNOWN.into() }
}

#[cfg(test)]
mod tests;
