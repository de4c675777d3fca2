use std::ops::Range;

use async_trait::async_trait;

use crate::{
    LinkId, LinkKey, OwnerId, Owners,
    conversion::{Conversion, Fingerprints, Money},
    ports::{Job, StoreResult},
    tally::Minute,
};

/// Conversions, by the minute of their click.
#[async_trait]
pub trait Conversions: Send + Sync {
    /// Stores a conversion of a link in `owner`, unless its id is known in that workspace or for
    /// that link. A link can have `max_events` different events.
    /// The jobs are queued if and only if the conversion is new.
    async fn add_conversion(
        &self,
        owner: OwnerId,
        new: &Conversion,
        max_events: usize,
        jobs: &[Job],
    ) -> StoreResult<Added>;

    /// Lists the links that may have a conversion from the minute `since` on, in the order of their
    /// ids. A link's owner here can lag behind a move.
    async fn converting_links(
        &self,
        owners: Owners,
        since: Minute,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkId, LinkKey)>>;

    /// Sums the conversions of these links, or only those of one event.
    async fn conversion_sums(
        &self,
        links: &[LinkId],
        period: Range<Minute>,
        event: Option<&str>,
    ) -> StoreResult<Vec<ConversionSum>>;

    async fn move_conversions(&self, links: &[LinkId], to: OwnerId) -> StoreResult<()>;

    async fn forget_conversions(&self, links: &[LinkId]) -> StoreResult<()>;

    /// Erases the conversions of the clicks before a minute.
    async fn purge_conversions(&self, before: Minute) -> StoreResult<()>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Added {
    New,
    /// Holds the conversion that has this id already.
    Repeat(Conversion),
    TooManyEvents,
}

/// A figure for those clicks on a link that have the same values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConversionSum {
    pub link: LinkId,
    pub fingerprints: Fingerprints,
    pub count: u64,
    /// The event that is counted, and the sum of its values in one currency. With `None`, `count` is
    /// the number of clicks that led to any conversion.
    pub event: Option<(String, Option<Money>)>,
}
