//! Clicks, as they reach storage. None holds an address.

use std::{iter::Sum, ops::AddAssign};

use jiff::Timestamp;

use crate::{BatchId, LinkId, LinkKey};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Click {
    pub link: LinkRef,
    pub at: Timestamp,
    pub visitor: Visitor,
}

/// What analytics knows of a link. It cannot ask the link store, which has no index by id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkRef {
    pub id: LinkId,
    pub key: LinkKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visitor {
    Person,
    Bot,
}

/// A batch keeps its id and its clicks however often it is sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClickBatch {
    pub id: BatchId,
    pub made_at: Timestamp,
    pub clicks: Vec<Click>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ClickTotals {
    pub people: u64,
    pub bots: u64,
}

impl From<Visitor> for ClickTotals {
    fn from(visitor: Visitor) -> Self {
        match visitor {
            Visitor::Person => Self { people: 1, bots: 0 },
            Visitor::Bot => Self { people: 0, bots: 1 },
        }
    }
}

impl Sum for ClickTotals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl AddAssign for ClickTotals {
    fn add_assign(&mut self, other: Self) {
        self.people += other.people;
        self.bots += other.bots;
    }
}
