//! Clicks, as they reach storage. None holds an address.

pub(crate) mod agent;
pub mod calendar;
pub(crate) mod dimension;
pub(crate) mod place;
pub(crate) mod sketch;
pub mod tally;

use std::{ops::AddAssign, time::Duration};

use jiff::Timestamp;

use crate::{BatchId, Link, LinkId, LinkKey, Traits, UserId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Click {
    pub link: LinkRef,
    pub at: Timestamp,
    pub visitor: Visitor,
    pub traits: Traits,
}

/// What analytics knows of a link. It cannot ask the link store, which has no index by id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkRef {
    pub id: LinkId,
    pub key: LinkKey,
    pub owner: Option<UserId>,
}

impl From<&Link> for LinkRef {
    fn from(link: &Link) -> Self {
        Self { id: link.id, key: link.key.clone(), owner: link.owner }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visitor {
    /// Known by a keyed hash of their address and user agent.
    Person(u32),
    Bot,
}

/// A batch keeps its id and its clicks however often it is sent, so that id and a click's place
/// in the batch identify the click.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClickBatch {
    pub id: BatchId,
    pub made_at: Timestamp,
    pub clicks: Vec<Click>,
}

impl ClickBatch {
    /// For how long after it was made a batch may be sent, and a sink must recognise it.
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
