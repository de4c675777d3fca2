//! A feed's URL, its key, and the part of it that is safe to show.

use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use url::Url;

use crate::error::BadSource;

pub(crate) const KEY_HEADER: &str = "auth-key";

/// A list's file name contains one of these words, usually as its extension.
const LIST_NAME_WORDS: [&str; 16] = [
    "blocklist",
    "bz2",
    "csv",
    "domains",
    "feed",
    "gz",
    "hostfile",
    "hosts",
    "json",
    "list",
    "text",
    "tsv",
    "txt",
    "urls",
    "xml",
    "zip",
];

pub(crate) struct Address {
    pub url: Url,
    pub key: Option<HeaderValue>,
}

impl Address {
    pub fn parse(source: &str) -> Result<Self, BadSource> {
        let mut url = Url::parse(source).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => BadSource::Neither,
            error => BadSource::Malformed(error),
        })?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(BadSource::Neither);
        }
        let key = url.fragment().map(key_in).transpose()?;
        url.set_fragment(None);
        Ok(Self { url, key })
    }

    /// Returns a display name: the host, and the path's last segment unless that might be a key.
    pub fn name(&self) -> String {
        let host = self.url.host_str().unwrap_or_default();
        match self.url.path().rsplit('/').find(|segment| !segment.is_empty()) {
            Some(last) if names_a_list(last) => format!("{host}/{last}"),
            _ => host.to_owned(),
        }
    }
}

fn key_in(fragment: &str) -> Result<HeaderValue, BadSource> {
    let (_, key) = (fragment.split_once('='))
        .filter(|(name, _)| name.eq_ignore_ascii_case(KEY_HEADER))
        .ok_or(BadSource::Fragment)?;
    let key: Vec<u8> = percent_decode_str(key).collect();
    if key.is_empty() || !key.iter().all(u8::is_ascii_graphic) {
        return Err(BadSource::Key);
    }
    let mut key = HeaderValue::from_bytes(&key).map_err(|_| BadSource::Key)?;
    key.set_sensitive(true);
    Ok(key)
}

/// Tells a file name from a key. A key is long, or mixes in digits and capitals. A name is made of
/// words and short parts such as `v2`.
fn names_a_list(segment: &str) -> bool {
    let words = || segment.split(['.', '-', '_']);
    let is_word = |word: &str| match word.len() {
        0..=3 => word.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        4..=15 => word.bytes().all(|byte| byte.is_ascii_lowercase()),
        _ => false,
    };
    segment.len() <= 40
        && words().all(is_word)
        && words().any(|word| LIST_NAME_WORDS.contains(&word))
}
