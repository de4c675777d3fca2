//! A *fact* is a stored click. Blobs hold runs of facts, one after another.

use hopwell_core::{
    Click, Dimension, Visitor,
    tally::{Minute, minute},
};
use serde::{Deserialize, Serialize};

use crate::{
    Label,
    codec::{Result, encode, take},
};

/// Stored in postcard's encoding as its minute, a [`Head`], its fixed labels, and its extra pairs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fact {
    pub minute: Minute,
    /// The visitor's hash, little-endian. `None` for a bot.
    pub person: Option<[u8; 4]>,
    pub fixed: [Label; Dimension::FIXED],
    /// A dimension's number and a label, for each extra dimension in which the click has a value.
    pub extra: Vec<(u8, Label)>,
}

/// The first two variants have the bytes of the `Option` that the first release stored here.
#[derive(Serialize, Deserialize)]
enum Head {
    Bot,
    Person([u8; 4]),
    WithExtra { person: Option<[u8; 4]>, pairs: usize },
}

impl Fact {
    /// `label` is given a dimension's number and the click's value in it.
    pub fn of<'a, E>(
        click: &'a Click,
        mut label: impl FnMut(u8, &'a str) -> std::result::Result<Label, E>,
    ) -> std::result::Result<Self, E> {
        let person = match click.visitor {
            Visitor::Person(hash) => Some(hash.to_le_bytes()),
            Visitor::Bot => None,
        };
        let mut fact = Self { minute: minute(click.at), person, ..Self::default() };
        for (number, text) in (0..).zip(&click.traits.fixed) {
            fact.fixed[usize::from(number)] = label(number, text)?;
        }
        for (number, text) in click.traits.extra() {
            fact.extra.push((number, label(number, text)?));
        }
        Ok(fact)
    }

    /// Returns every label of the fact, with its dimension's number.
    pub fn labels(&self) -> impl Iterator<Item = (u8, Label)> {
        (0..).zip(self.fixed).chain(self.extra.iter().copied())
    }

    /// Returns `None` for an extra dimension in which the click has no value.
    pub(crate) fn label(&self, dimension: Dimension) -> Option<Label> {
        let extra = || self.extra.iter().find(|pair| pair.0 == dimension.number).map(|pair| pair.1);
        self.fixed.get(dimension.index()).copied().or_else(extra)
    }

    /// Appends the fact to a run of encoded facts.
    pub fn append_to(&self, run: Vec<u8>) -> Result<Vec<u8>> {
        let head = match (self.person, self.extra.len()) {
            (None, 0) => Head::Bot,
            (Some(hash), 0) => Head::Person(hash),
            (person, pairs) => Head::WithExtra { person, pairs },
        };
        let run = encode(&(self.minute, head, &self.fixed), run)?;
        self.extra.iter().try_fold(run, |run, pair| encode(pair, run))
    }
}

/// Decodes a run into one reused fact, so that a scan does not allocate for each click.
pub fn each(mut run: &[u8], mut visit: impl FnMut(&Fact)) -> Result<()> {
    let mut fact = Fact::default();
    while !run.is_empty() {
        let head;
        (fact.minute, head, fact.fixed) = take(&mut run)?;
        fact.extra.clear();
        fact.person = match head {
            Head::Bot => None,
            Head::Person(hash) => Some(hash),
            Head::WithExtra { person, pairs } => {
                for _ in 0..pairs {
                    fact.extra.push(take(&mut run)?);
                }
                person
            }
        };
        visit(&fact);
    }
    Ok(())
}

pub fn from_bytes(run: &[u8]) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    each(run, |fact| facts.push(fact.clone()))?;
    Ok(facts)
}

pub fn to_bytes(facts: &[Fact]) -> Result<Vec<u8>> {
    facts.iter().try_fold(Vec::new(), |run, fact| fact.append_to(run))
}

/// Returns the facts from the minute `first` on, which survive a purge.
pub fn since(run: &[u8], first: Minute) -> Result<Vec<Fact>> {
    Ok(from_bytes(run)?.into_iter().filter(|fact| fact.minute >= first).collect())
}
