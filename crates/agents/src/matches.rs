//! Scans a user agent for known keywords.

use std::{ops::Range, sync::LazyLock};

use crate::{
    keywords::{APPS, BOTS, BROWSERS, Names, SIGNALS, SYSTEMS, Signal},
    matcher::Matcher,
};

const NAMES: [Names; 4] = [BOTS, APPS, BROWSERS, SYSTEMS];

#[derive(Clone, Copy)]
enum Keyword {
    Signal(Signal),
    /// A row of one of the tables in `NAMES`.
    Name {
        table: usize,
        row: usize,
    },
}

static MATCHER: LazyLock<Matcher<Keyword>> = LazyLock::new(|| {
    let signals = SIGNALS.iter().map(|&(signal, keywords)| (Keyword::Signal(signal), keywords));
    let names = NAMES.iter().enumerate().flat_map(|(table, rows)| {
        rows.iter()
            .enumerate()
            .map(move |(row, &(_, keywords))| (Keyword::Name { table, row }, keywords))
    });
    Matcher::new(signals.chain(names))
});

pub(crate) struct Matches {
    signals: u32,
    /// For each table, the index of the first row that matched.
    rows: [usize; NAMES.len()],
}

impl Matches {
    pub fn in_text(user_agent: &str) -> Self {
        let mut matches = Self { signals: 0, rows: [usize::MAX; NAMES.len()] };
        let text = user_agent.as_bytes();
        let model = android_model(user_agent).unwrap_or_default();
        // A bot keyword is held back, because it may turn out to be part of a false positive.
        let (mut pending, mut false_positive) = (Vec::new(), 0..0);
        for (keyword, span) in MATCHER.find(text) {
            match keyword {
                Keyword::Name { table, row } => matches.rows[table] = row.min(matches.rows[table]),
                Keyword::Signal(Signal::Domain) if !ends_a_domain(text, &span) => {}
                Keyword::Signal(signal @ (Signal::Bot | Signal::BotTask | Signal::Domain)) => {
                    let is_exempt =
                        model.contains(&span.start) || false_positive.contains(&span.start);
                    pending.extend((!is_exempt).then_some((signal, span.start)));
                }
                Keyword::Signal(Signal::FalsePositive) => {
                    while pending.pop_if(|(_, start)| span.contains(start)).is_some() {}
                    false_positive = span;
                }
                Keyword::Signal(signal) => matches.signals |= 1 << signal as u32,
            }
        }
        pending.into_iter().for_each(|(signal, _)| matches.signals |= 1 << signal as u32);
        matches
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.signals & (1 << signal as u32) != 0
    }

    pub fn any(&self, signals: &[Signal]) -> bool {
        signals.iter().any(|&signal| self.has(signal))
    }

    pub fn bot(&self) -> Option<&'static str> {
        self.name(0)
    }

    pub fn app(&self) -> Option<&'static str> {
        self.name(1)
    }

    pub fn browser(&self) -> Option<&'static str> {
        self.name(2)
    }

    pub fn system(&self) -> Option<&'static str> {
        self.name(3)
    }

    fn name(&self, table: usize) -> Option<&'static str> {
        NAMES[table].get(self.rows[table]).map(|&(name, _)| name)
    }
}

/// Returns the span from `Android` to `Build/` or the closing bracket. It holds the device's model,
/// which can contain any word.
fn android_model(text: &str) -> Option<Range<usize>> {
    let opening = text.find('(')?;
    let closing = opening + text[opening..].find(')')?;
    let platform = &text[opening..closing];
    let start = opening + platform.find("Android")?;
    let end = platform.find("Build/").map_or(closing, |build| opening + build);
    (!platform.contains("compatible") && !platform.contains("http")).then_some(start..end)
}

/// Distinguishes `example.net` from `.NET CLR`, and from an app's id such as `jp.co.example`.
fn ends_a_domain(text: &[u8], ending: &Range<usize>) -> bool {
    let goes_on = matches!(text[ending.end..], [b'.', next, ..] if next.is_ascii_alphabetic());
    text[..ending.start].last().is_some_and(u8::is_ascii_alphanumeric) && !goes_on
}
