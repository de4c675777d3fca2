//! A request's headers, from hyper or from the shortcut.

use axum::http::{HeaderMap, HeaderValue};
use httparse::Header;

const KINDS: usize = 64;

/// Names are in lower case.
pub(crate) trait HeaderLines {
    /// The values under a name, in the order in which they were sent.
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

/// Up to 255 lines, indexed in one pass, since a redirect asks for a dozen names.
pub(crate) struct Parsed<'a> {
    lines: &'a [Header<'a>],
    /// For each kind of name, its first line and the one after its last.
    spans: [(u8, u8); KINDS],
}

impl<'a> Parsed<'a> {
    pub fn new(lines: &'a [Header<'a>]) -> Self {
        let mut spans = [(0, 0); KINDS];
        for (line, number) in lines.iter().zip(0..u8::MAX) {
            let (first, end) = &mut spans[kind(line.name)];
            (*first, *end) = (if *end == 0 { number } else { *first }, number + 1);
        }
        Self { lines, spans }
    }
}

impl HeaderLines for Parsed<'_> {
    #[inline]
    fn lines(&self, name: &str) -> impl DoubleEndedIterator<Item = &[u8]> {
        let (first, end) = self.spans[kind(name)];
        let alike = self.lines[first.into()..end.into()].iter();
        alike.filter(move |line| line.name.eq_ignore_ascii_case(name)).map(|line| line.value)
    }
}

/// The same in any letter case.
fn kind(name: &str) -> usize {
    let initial = name.bytes().next().unwrap_or_default().to_ascii_lowercase();
    (5 * name.len() + usize::from(initial)) % KINDS
}
