//! Clicks, as they reach storage. None holds an address.

pub(crate) mod agent;
pub mod calendar;
pub(crate) mod place;
pub(crate) mod sketch;
pub mod tally;

use std::{
    ops::{AddAssign, Index, IndexMut},
    time::Duration,
};

use compact_str::CompactString;
use jiff::Timestamp;

use crate::{BatchId, Link, LinkId, LinkKey, UserId};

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

/// A way to break clicks down. The order is a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dimension {
    Country,
    Region,
    City,
    Referrer,
    Device,
    Browser,
    Os,
    Source,
    Variant,
}

impl Dimension {
    pub const COUNT: usize = 9;
    pub const ALL: [Self; Self::COUNT] = [
        Self::Country,
        Self::Region,
        Self::City,
        Self::Referrer,
        Self::Device,
        Self::Browser,
        Self::Os,
        Self::Source,
        Self::Variant,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Country => "country",
            Self::Region => "region",
            Self::City => "city",
            Self::Referrer => "referrer",
            Self::Device => "device",
            Self::Browser => "browser",
            Self::Os => "os",
            Self::Source => "source",
            Self::Variant => "variant",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dimension| dimension.name() == name)
    }
}

/// A click's value in each dimension.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Traits(pub [CompactString; Dimension::COUNT]);

impl Traits {
    pub const UNKNOWN: &'static str = "unknown";
    /// Stands for the values that were too many to keep apart.
    pub const OTHER: &'static str = "other";
}

impl Default for Traits {
    fn default() -> Self {
        Self([const { CompactString::const_new(Self::UNKNOWN) }; Dimension::COUNT])
    }
}

impl Index<Dimension> for Traits {
    type Output = CompactString;

    fn index(&self, dimension: Dimension) -> &CompactString {
        &self.0[dimension as usize]
    }
}

impl IndexMut<Dimension> for Traits {
    fn index_mut(&mut self, dimension: Dimension) -> &mut CompactString {
        &mut self.0[dimension as usize]
    }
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
