//! A click as it is stored. Blobs hold runs of these.

use hopwell_core::{
    Click, Dimension, Visitor,
    tally::{Minute, minute},
};
use serde::{Deserialize, Serialize};

use crate::{
    Label,
    codec::{Result, damaged, encode},
};

/// In postcard's encoding. It is a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub minute: Minute,
    /// The visitor's hash, little end first. `None` for a bot.
    pub person: Option<[u8; 4]>,
    pub labels: [Label; Dimension::COUNT],
}

impl Fact {
    pub fn of(click: &Click, labels: [Label; Dimension::COUNT]) -> Self {
        let person = match click.visitor {
            Visitor::Person(hash) => Some(hash.to_le_bytes()),
            Visitor::Bot => None,
        };
        Self { minute: minute(click.at), person, labels }
    }

    /// The run, with this fact at its end.
    pub fn after(&self, run: Vec<u8>) -> Result<Vec<u8>> {
        encode(self, run)
    }
}

pub fn each(mut run: &[u8], mut take: impl FnMut(&Fact)) -> Result<()> {
    while !run.is_empty() {
        let (fact, rest) = postcard::take_from_bytes(run).map_err(damaged)?;
        take(&fact);
        run = rest;
    }
    Ok(())
}

pub fn from_bytes(run: &[u8]) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    each(run, |fact| facts.push(*fact))?;
    Ok(facts)
}

pub fn to_bytes(facts: &[Fact]) -> Result<Vec<u8>> {
    facts.iter().try_fold(Vec::new(), |run, fact| fact.after(run))
}

/// Those that outlast a purge.
pub fn since(run: &[u8], first: Minute) -> Result<Vec<Fact>> {
    Ok(from_bytes(run)?.into_iter().filter(|fact| fact.minute >= first).collect())
}
