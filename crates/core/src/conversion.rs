//! Conversions: the sign-ups and sales that a shop reports for a click.

mod money;
mod split_test;

pub use money::{Currency, Money};
use siphasher::sip::SipHasher13;
pub use split_test::{Proportion, Verdict};

use crate::{Dimension, Label, LinkId, LinkKey, tally::Minute};

/// The query parameter that carries a click's token to the destination.
pub const PARAMETER: &str = "hw_click";

/// The dimensions that a conversion keeps of its click. Their order is a stored format.
pub const DIMENSIONS: [Dimension; 6] = [
    Dimension::REFERRER,
    Dimension::SOURCE,
    Dimension::VARIANT,
    Dimension::UTM_SOURCE,
    Dimension::UTM_MEDIUM,
    Dimension::UTM_CAMPAIGN,
];

/// The [`fingerprint`] of a click's value in each of [`DIMENSIONS`].
pub type Fingerprints = [u32; DIMENSIONS.len()];

/// Stands for a value in a token, which a variant's whole address would make too long. A report gets
/// the value back from the clicks. Results are stored, so this function must never change.
pub fn fingerprint(value: &str) -> u32 {
    SipHasher13::new().hash(value.as_bytes()) as u32
}

/// What a token says about a click.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrackedClick {
    /// Random, and different for each click.
    pub id: [u8; 12],
    pub link: LinkKey,
    pub minute: Minute,
    pub fingerprints: Fingerprints,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conversion {
    /// A keyed hash of the shop's own id, which could name a customer.
    pub id: [u8; 16],
    pub link: LinkId,
    pub click: TrackedClick,
    pub event: Label,
    pub value: Option<Money>,
    pub reported_at: jiff::Timestamp,
}
