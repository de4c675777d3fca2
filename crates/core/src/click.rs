//! Clicks in the form in which they reach storage. A click never holds an IP address.

pub(crate) mod agent;
pub mod calendar;
pub(crate) mod dimension;
pub(crate) mod place;
pub mod site;
pub(crate) mod sketch;
pub mod tally;

use std::{ops::AddAssign, time::Duration};

use jiff::Timestamp;

use crate::{BatchId, Link, LinkId, LinkKey, OwnerId, Traits};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Click {
    pub link: LinkRef,
    pub at: Timestamp,
    pub visitor: Visitor,
    pub traits: Traits,
}

/// The link that a click belongs to. Analytics keeps this copy because the link store has no index
/// by id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkRef {
    pub id: LinkId,
    pub key: LinkKey,
    pub owner: Option<OwnerId>,
}

impl From<&Link> for LinkRef {
    fn from(link: &Link) -> Self {
        Self { id: link.id, key: link.key.clone(), owner: link.owner }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visitor {
    /// A person, identified by a keyed hash of their IP address and user agent.
    Person(u32),
    Bot,
}

/// A batch keeps its id and its clicks however often it is sent, so the batch's id and a click's
/// index identify that click.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClickBatch {
    pub id: BatchId,
    pub made_at: Timestamp,
    pub clicks: Vec<Click>,
}

impl ClickBatch {
    /// How long after its creation a batch may be sent. A sink must recognise a repeat for this
    /// long.
    pub const LIFETIME: Duration = Duration::from_secs(7 * 86_400);
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ClickTotals {
    pub people: u64,
    pub bots: u64,
}

impl AddAssign for ClickTotals {
    fn add_assign(&mut self, other: Self) {
        self.people += other.people;
        self.bots += other.bots;
    }
}
