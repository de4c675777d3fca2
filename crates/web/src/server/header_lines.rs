//! A request's headers, from hyper or from the shortcut.

use axum::http::{HeaderMap, HeaderValue};
use httparse::Header;

const BUCKETS: usize = 64;

/// Access to headers by name. Names must be given in lower case.
pub(crate) trait HeaderLines {
    /// Returns a header's values, in the order in which they were sent.
    fn lines(&self, name: &str) -> impl DoubleEndedIterator<Item = &[u8]>;

    fn has(&self, name: &str) -> bool {
        self.lines(name).next().is_some()
    }
}

impl HeaderLines for HeaderMap {
    fn lines(&self, name: &str) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.get_all(name).into_iter().map(HeaderValue::as_bytes)
    }
}

/// Up to 255 header lines. They are indexed in one pass, because a redirect looks up a dozen names.
pub(crate) struct ParsedHeaders<'a> {
    lines: &'a [Header<'a>],
    /// For each hash bucket, the index of its first line and the index after its last.
    spans: [(u8, u8); BUCKETS],
}

impl<'a> ParsedHeaders<'a> {
    pub fn new(lines: &'a [Header<'a>]) -> Self {
        let mut spans = [(0, 0); BUCKETS];
        for (line, number) in lines.iter().zip(0..u8::MAX) {
            let (first, end) = &mut spans[bucket(line.name)];
            (*first, *end) = (if *end == 0 { number } else { *first }, number + 1);
        }
        Self { lines, spans }
    }
}

impl HeaderLines for ParsedHeaders<'_> {
    #[inline]
    fn lines(&self, name: &str) -> impl DoubleEndedIterator<Item = &[u8]> {
        let (first, end) = self.spans[bucket(name)];
        let alike = self.lines[first.into()..end.into()].iter();
        alike.filter(move |line| line.name.eq_ignore_ascii_case(name)).map(|line| line.value)
    }
}

/// Hashes a header's name, ignoring letter case.
fn bucket(name: &str) -> usize {
    let initial = name.bytes().next().unwrap_or_default().to_ascii_lowercase();
    (5 * name.len() + usize::from(initial)) % BUCKETS
}
