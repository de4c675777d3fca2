//! Tells people from machines by what they call themselves.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use hopwell_core::Visitor;

/// Words by which machines that pose as browsers give themselves away. Most leave a contact.
const MACHINE_WORDS: [&str; 14] = [
    "bot",
    "crawl",
    "spider",
    "slurp",
    "preview",
    "headless",
    "lighthouse",
    "monitor",
    "scan",
    "fetch",
    "check",
    "powershell",
    "http",
    "@",
];

/// A make of phone, and no bot.
const HARMLESS_WORDS: [&str; 1] = ["cubot"];

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(aho_corasick::MatchKind::LeftmostLongest)
        .build(MACHINE_WORDS.iter().chain(&HARMLESS_WORDS))
        .expect("a few short words fit any automaton")
});

pub(super) fn classify(user_agent: &[u8]) -> Visitor {
    let claims_to_be_browser =
        user_agent.starts_with(b"Mozilla/") || user_agent.starts_with(b"Opera");
    let mut words = WORDS.find_iter(user_agent);
    if claims_to_be_browser && !words.any(|word| word.pattern().as_usize() < MACHINE_WORDS.len()) {
        Visitor::Person
    } else {
        Visitor::Bot
    }
}

#[cfg(test)]
mod tests;
