//! Recognising a visitor who sends a link's form twice, as a double tap does.

/// Identifies one submission of a link's form. A store keeps a mark for each of a link's latest
/// clicks, and does not count a second click for the same mark.
///
/// A mark is a keyed hash of the visitor, the form and a short time window, so it soon stops
/// matching.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Submission {
    /// The mark for the current window, which is the one to store, and then those for earlier
    /// windows.
    pub marks: [[u8; 8]; Self::WINDOWS],
}

impl Submission {
    pub const WINDOWS: usize = 4;
    /// How many of a link's clicks keep their marks.
    pub const MAX_KEPT: usize = 64;

    /// `kept` holds the stored marks, concatenated, newest first.
    pub fn is_among(&self, kept: &[u8]) -> bool {
        kept.as_chunks().0.iter().any(|mark| self.marks.contains(mark))
    }

    /// Returns the marks to store once `mark` has taken a click.
    pub fn keep(mark: [u8; 8], kept: &[u8]) -> Vec<u8> {
        mark.iter().chain(kept).copied().take(Self::MAX_KEPT * mark.len()).collect()
    }
}
