//! Errors of threat feeds. No message quotes a URL or a feed's content, since either may hold a
//! key.

use std::{error::Error, io, iter};

use hopwell_core::ports::SourceError;
use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadSource {
    #[error("a feed must be a file's path, or a URL that starts with http:// or https://")]
    Neither,
    #[error("the feed's URL is not valid: {0}")]
    Malformed(url::ParseError),
    #[error("a feed's URL may have nothing after # but Auth-Key= and the key")]
    Fragment,
    #[error("the feed's Auth-Key is empty, or has a space or a character that is not ASCII")]
    Key,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadFeed {
    #[error("it cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("it is not a file")]
    NotAFile,
    #[error("it changed while it was read")]
    Changed,

    #[error("the request failed: {0}")]
    Unreachable(String),
    #[error("the server answered with status {}", explain(*.0))]
    Status(StatusCode),
    #[error("the server redirected {0}")]
    Redirect(&'static str),
    #[error("the download broke off: {0}")]
    BrokeOff(String),

    #[error("it is a damaged or incomplete gzip file ({0})")]
    Gzip(io::Error),
    #[error("it is {0}; use the CSV or text download, plain or gzip, such as {DOWNLOADS}")]
    Archive(&'static str),
    #[error(
        "it is JSON, perhaps an error message; use the CSV or text download, such as {DOWNLOADS}"
    )]
    Json,
    #[error("it is an HTML or XML page; use the address of the CSV or text download itself")]
    Markup,
    #[error("it has no entries")]
    Empty,
    #[error("it has no entries and no bytes; to list nothing, leave a comment such as # in it")]
    EmptyFile,
    #[error("it has no entries, and may be an error message (see line {first}); {FORMS}")]
    NoList { first: u64 },
    #[error(
        "it may be an error message or a damaged list: of its lines, {read} could be read and \
         {skipped} could not, starting with line {first}; {FORMS}"
    )]
    MostlySkipped { read: u64, skipped: u64, first: u64 },
    #[error(
        "line {0} is a header, but there are entries above it; remove them or put # before them"
    )]
    LateHeader(u64),
    #[error("it has more than the limit of {0} entries")]
    TooManyEntries(u64),
    #[error("it is larger than the limit of {0} bytes, once unpacked")]
    TooLarge(u64),
}

const DOWNLOADS: &str = "URLhaus's recent.csv or PhishTank's online-valid.csv.gz";
const FORMS: &str = "a feed is UTF-8 text with one host or URL a line, a hosts file, or CSV with a \
                     column named url, host, hostname or domain";

fn explain(status: StatusCode) -> String {
    let code = status.as_u16();
    match (code, status.canonical_reason()) {
        (401 | 403, _) => format!("{status}; check the feed's key"),
        // PhishTank answers 509 when it rate-limits.
        (429 | 509, _) => format!("{code}: too many requests; fetch the feed less often"),
        (_, Some(_)) => status.to_string(),
        (_, None) => code.to_string(),
    }
}

/// Returns the innermost error, because the outer ones may quote the URL.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let root = iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let text = root.to_string();
    text.split(" for url (").next().unwrap_or_default().to_owned()
}

impl From<BadSource> for SourceError {
    fn from(error: BadSource) -> Self {
        Self(error.to_string())
    }
}

impl From<BadFeed> for SourceError {
    fn from(error: BadFeed) -> Self {
        Self(error.to_string())
    }
}

/// Wraps the error in an `io::Error`, so that it can pass up through the stacked readers.
impl From<BadFeed> for io::Error {
    fn from(error: BadFeed) -> Self {
        Self::other(error)
    }
}

impl From<io::Error> for BadFeed {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Unreadable)
    }
}
