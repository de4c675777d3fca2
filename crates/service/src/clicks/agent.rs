//! Tells people from machines by what they call themselves.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use hopwell_core::Visitor;

/// Words by which machines that pose as browsers give themselves away. Most leave a contact.
static MACHINE_WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = "bot crawl spider slurp preview headless lighthouse monitor scan fetch check \
                 powershell http mailto";
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(words.split(' '))
        .expect("a few short words fit any automaton")
});

pub(super) fn classify(mut user_agent: Box<[u8]>) -> Visitor {
    // A search that minds letter case can use vector instructions.
    user_agent.make_ascii_lowercase();
    let claims_to_be_browser =
        user_agent.starts_with(b"mozilla/") || user_agent.starts_with(b"opera");
    let is_make_of_phone = |word: &Match| user_agent[..word.end()].ends_with(b"cubot");
    if claims_to_be_browser
        && !user_agent.contains(&b'@')
        && MACHINE_WORDS.find_iter(&user_agent).all(|word| is_make_of_phone(&word))
    {
        Visitor::Person
    } else {
        Visitor::Bot
    }
}

#[cfg(test)]
mod tests;
