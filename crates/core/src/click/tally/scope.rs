//! Which links' clicks a query covers.

use crate::{Domain, LinkId, Owners};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// No link may be listed twice.
    Links(Vec<LinkId>),
    /// The links that the analytics store has under these owners. The store takes a link's owner
    /// from its first click, and changes it only when the link is
    /// [reassigned](crate::ports::Analytics::reassign).
    Owners {
        owners: Owners,
        domain: Option<Domain>,
        /// Links to leave out, such as those in the bin.
        except: Vec<LinkId>,
        /// Links to include whatever their owner and domain, such as those that have just moved in.
        /// None may be listed twice, or be in `except`.
        also: Vec<LinkId>,
    },
}

impl Scope {
    /// Returns the scope of all links of these owners.
    pub fn of(owners: Owners) -> Self {
        Self::Owners { owners, domain: None, except: Vec::new(), also: Vec::new() }
    }

    /// Returns the links that are included by their ids.
    pub fn listed(&self) -> &[LinkId] {
        match self {
            Self::Links(links) | Self::Owners { also: links, .. } => links,
        }
    }

    /// Returns the links that a store must skip when it finds links by their owner.
    pub fn overridden(&self) -> impl Iterator<Item = LinkId> {
        let except = if let Self::Owners { except, .. } = self { &except[..] } else { &[] };
        self.listed().iter().chain(except).copied()
    }
}
