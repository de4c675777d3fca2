//! A *fact* is a stored click. Blobs hold runs of facts, one after another.

use hopwell_core::{
    Click, Dimension, Visitor,
    tally::{Minute, minute},
};
use serde::Serialize;

use crate::{
    Label,
    codec::{Result, damaged, encode},
};

/// Stored in postcard's encoding as its minute, a [`Head`], its fixed labels, and its extra pairs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Fact {
    pub minute: Minute,
    /// The visitor's hash, little-endian. `None` for a bot.
    pub person: Option<[u8; 4]>,
    pub fixed: [Label; Dimension::FIXED],
    /// A dimension's number and a label, for each extra dimension in which the click has a value.
    pub extra: Vec<(u8, Label)>,
}

/// The first two variants have the bytes of the `Option` that the first release stored here.
#[derive(Serialize)]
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

    /// Returns the labels of the country, the region and the city.
    pub(crate) fn place(&self) -> [Label; 3] {
        let [country, region, city, ..] = self.fixed;
        [country, region, city]
    }

    /// Overwrites this fact with the first of a run, and advances the run past it.
    #[inline]
    pub(crate) fn read_from(&mut self, run: &mut &[u8]) -> Result<()> {
        self.decode(run).ok_or_else(|| damaged("a click cannot be decoded"))
    }

    /// Reads postcard's encoding directly, because reports spend most of their time here.
    #[inline]
    fn decode(&mut self, run: &mut &[u8]) -> Option<()> {
        let mut rest = *run;
        self.minute = varint(&mut rest)?;
        let head = byte(&mut rest)?;
        self.person = match if head == 2 { byte(&mut rest)? } else { head } {
            0 => None,
            1 => Some(*rest.split_off(..4)?.first_chunk()?),
            _ => return None,
        };
        let pairs = if head == 2 { varint(&mut rest)? } else { 0 };
        for label in &mut self.fixed {
            *label = varint(&mut rest)?;
        }
        self.extra.clear();
        for _ in 0..pairs {
            self.extra.push((byte(&mut rest)?, varint(&mut rest)?));
        }
        *run = rest;
        Some(())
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

#[inline]
fn byte(bytes: &mut &[u8]) -> Option<u8> {
    bytes.split_off_first().copied()
}

/// Reads a number that has seven bits in each byte, the lowest first.
#[inline]
fn varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0_u64;
    for shift in [0, 7, 14, 21, 28] {
        let byte = byte(bytes)?;
        number |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return number.try_into().ok();
        }
    }
    None
}

/// Decodes a run into one reused fact, so that a scan does not allocate for each click.
#[inline]
pub fn each(mut run: &[u8], mut visit: impl FnMut(&Fact)) -> Result<()> {
    let mut fact = Fact::default();
    while !run.is_empty() {
        fact.read_from(&mut run)?;
        visit(&fact);
    }
    Ok(())
}

pub fn from_bytes(run: &[u8]) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    each(run, |fact| facts.push(fact.clone()))?;
    Ok(facts)
}

/// Returns the run of the facts from the minute `first` on, which survive a purge.
pub fn since(run: &[u8], first: Minute) -> Result<Vec<u8>> {
    let mut kept = from_bytes(run)?.into_iter().filter(|fact| fact.minute >= first);
    kept.try_fold(Vec::new(), |run, fact| fact.append_to(run))
}

#[cfg(test)]
mod tests;
