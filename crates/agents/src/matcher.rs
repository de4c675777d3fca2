//! Finds many keywords in one pass, with an Aho-Corasick automaton.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub(crate) struct Matcher<T> {
    automaton: AhoCorasick,
    entries: Vec<Entry<T>>,
}

struct Entry<T> {
    meaning: T,
    begins_word: bool,
    ends_word: bool,
}

impl<T: Copy> Matcher<T> {
    /// Takes comma-separated lists of keywords, in the notation that [`crate::keywords`] describes.
    pub fn new(lists: impl IntoIterator<Item = (T, &'static str)>) -> Self {
        let (mut patterns, mut entries) = (Vec::new(), Vec::new());
        for (meaning, list) in lists {
            for word in list.split(", ") {
                patterns.push(word.trim_matches(['<', '>']).replace('~', " "));
                let (begins_word, ends_word) = (word.starts_with('<'), word.ends_with('>'));
                entries.push(Entry { meaning, begins_word, ends_word });
            }
        }
        let automaton = (AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)))
            .ascii_case_insensitive(true)
            .build(patterns)
            .expect("some hundreds of short words fit any automaton");
        Self { automaton, entries }
    }

    /// Returns all matches, overlapping ones included, ordered by where they end.
    pub fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (T, Range<usize>)> + 'a {
        self.automaton.find_overlapping_iter(text).filter_map(|found| {
            let entry = &self.entries[found.pattern()];
            let (before, after) = (text[..found.start()].last(), text.get(found.end()));
            let runs_on = (entry.begins_word && before.is_some_and(u8::is_ascii_alphabetic))
                || (entry.ends_word && after.is_some_and(u8::is_ascii_alphabetic));
            (!runs_on).then(|| (entry.meaning, found.range()))
        })
    }
}
