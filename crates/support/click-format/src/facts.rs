//! A *fact* is a stored click. Blobs hold runs of facts, one after another.

use hopwell_core::{
    Click, Dimension, Visitor,
    tally::{Minute, minute},
};

use crate::{
    Label,
    codec::{Result, damaged},
};

/// Stored in postcard's encoding as its minute, its person, its fixed labels, and its extra pairs. If
/// it has any pairs, the byte 2 comes before the person, and their number comes after it. The code here
/// reads and writes those bytes directly, because it runs several times for every click.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Fact {
    pub minute: Minute,
    /// The visitor's hash, little-endian. `None` for a bot.
    pub person: Option<[u8; 4]>,
    pub fixed: [Label; Dimension::FIXED],
    /// A dimension's number and a label, for each extra dimension in which the click has a value.
    pub extra: Vec<(u8, Label)>,
}

const WITH_EXTRA: u8 = 2;

impl Fact {
    /// Overwrites this fact with a click's. `label` is given a dimension's number and the click's
    /// value in it.
    #[inline]
    pub fn set<'a, E>(
        &mut self,
        click: &'a Click,
        mut label: impl FnMut(u8, &'a str) -> std::result::Result<Label, E>,
    ) -> std::result::Result<(), E> {
        self.minute = minute(click.at);
        self.person = match click.visitor {
            Visitor::Person(hash) => Some(hash.to_le_bytes()),
            Visitor::Bot => None,
        };
        for (number, text) in (0..).zip(&click.traits.fixed) {
            self.fixed[usize::from(number)] = label(number, text)?;
        }
        self.extra.clear();
        for (number, text) in click.traits.extra() {
            self.extra.push((number, label(number, text)?));
        }
        Ok(())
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

    #[inline]
    fn decode(&mut self, run: &mut &[u8]) -> Option<()> {
        let mut rest = *run;
        self.minute = varint(&mut rest)?;
        let head = byte(&mut rest)?;
        self.person = match if head == WITH_EXTRA { byte(&mut rest)? } else { head } {
            0 => None,
            1 => Some(*rest.split_off(..4)?.first_chunk()?),
            _ => return None,
        };
        let pairs = if head == WITH_EXTRA { varint(&mut rest)? } else { 0 };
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
    #[inline]
    pub fn append_to(&self, run: &mut Vec<u8>) {
        push_varint(run, self.minute);
        if !self.extra.is_empty() {
            run.push(WITH_EXTRA);
        }
        run.push(self.person.is_some().into());
        if let Some(hash) = &self.person {
            run.extend_from_slice(hash);
        }
        if !self.extra.is_empty() {
            push_varint(run, self.extra.len() as u32);
        }
        self.fixed.iter().for_each(|&label| push_varint(run, label));
        for &(number, label) in &self.extra {
            run.push(number);
            push_varint(run, label);
        }
    }
}

#[inline]
fn push_varint(run: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        run.push(number as u8 | 0x80);
        number >>= 7;
    }
    run.push(number as u8);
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

pub fn to_bytes(facts: &[Fact]) -> Vec<u8> {
    let mut run = Vec::new();
    facts.iter().for_each(|fact| fact.append_to(&mut run));
    run
}

pub fn from_bytes(run: &[u8]) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    each(run, |fact| facts.push(fact.clone()))?;
    Ok(facts)
}

/// Returns the run of the facts from the minute `first` on, which survive a purge.
pub fn since(run: &[u8], first: Minute) -> Result<Vec<u8>> {
    let mut kept = Vec::new();
    each(run, |fact| {
        if fact.minute >= first {
            fact.append_to(&mut kept);
        }
    })?;
    Ok(kept)
}

#[cfg(test)]
mod tests;
