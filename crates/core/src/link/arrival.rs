//! A link as a file of somebody's describes it.

use jiff::Timestamp;

use crate::{Code, Domain, LinkSettings, Restriction};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Arrival {
    /// Without one it gets a generated code.
    pub code: Option<Code>,
    pub host: FormerHost,
    /// Whether the code is to answer in any letter case.
    pub ignores_case: bool,
    pub settings: LinkSettings,
    /// What our own export says was held against it.
    pub restrictions: Vec<Restriction>,
    pub created_at: Option<Timestamp>,
    pub clicks: u64,
    /// How much of its click limit is spent.
    pub clicks_taken: u64,
}

/// A link that our own export says is gone, and whose code is to stay taken.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RetiredCode {
    pub code: Code,
    pub host: FormerHost,
    pub ignores_case: bool,
}

/// Where a link answered before.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FormerHost {
    /// The default domain if the file does not say.
    pub name: Domain,
    /// Whether the file has a column of domains, and leaves it empty for this link.
    pub was_default: bool,
}
