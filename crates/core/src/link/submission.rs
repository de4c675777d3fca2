//! Recognising a visitor who sends a link's form twice, as a double tap does.

/// A store keeps a mark for each of a link's latest clicks, and takes no second click for one.
///
/// A mark is a keyed hash of the visitor, the form and a short window of time, so it stops
/// matching by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Submission {
    /// For the present window, which is the one to keep, and for those just before it.
    pub marks: [[u8; 8]; Self::WINDOWS],
}

impl Submission {
    pub const WINDOWS: usize = 4;
    /// How many of a link's clicks keep their marks.
    pub const MAX_KEPT: usize = 64;

    /// `kept` is marks, newest first.
    pub fn is_among(&self, kept: &[u8]) -> bool {
        kept.as_chunks().0.iter().any(|mark| self.marks.contains(mark))
    }

    /// The marks to keep once `mark` has taken a click.
    pub fn keep(mark: [u8; 8], kept: &[u8]) -> Vec<u8> {
        mark.iter().chain(kept).copied().take(Self::MAX_KEPT * mark.len()).collect()
    }
}
