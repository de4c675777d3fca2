//! What the use cases need from storage.
//!
//! Every operation must suit a partitioned store: no joins, no transaction across links or ports,
//! and cursors rather than offsets. `hopwell-testkit` holds the suite that each back end passes.

mod analytics;
mod archive;
mod backups;
mod buckets;
mod certificates;
mod change_feed;
mod click_bus;
mod directory;
mod edge;
mod id_coordinator;
mod identity_provider;
mod link_store;
mod mailer;
mod outbound;
mod places;
mod records;
mod search_index;
mod shared_cache;
mod spool;
mod threats;
mod virus_scanner;

use std::{fmt::Display, sync::Arc};

pub use analytics::{Analytics, ClickSink};
pub use archive::{Archive, ArchiveWriter, ArchivedClicks, ArchivedDay};
pub use backups::{Backup, BackupKind, BackupStore};
pub use buckets::{Bucket, Buckets, Shortage};
pub use certificates::{
    CertificateAuthority, CertificateFiles, Order, ProofPublisher, RenewalAdvice,
};
pub use change_feed::{ChangeFeed, FEED_RETENTION, FeedReader, News, Notice, Revision};
pub use click_bus::{ClickReader, Delivery, ReaderGroup};
pub use directory::*;
pub use edge::{Edge, EdgeCopy, EdgeError};
pub use id_coordinator::IdCoordinator;
pub use identity_provider::{Assertion, IdentityProvider, ProviderError, SignInFlow};
pub use link_store::{
    Claim, ConflictRule, IdempotencyKey, IdempotencyRecord, LinkStore, Reservation,
};
pub use mailer::{Mail, MailError, Mailer};
pub use outbound::{Answer, Body, Download, FetchError, Outbound};
pub use places::{Credit, Places};
pub use records::{Record, Records, Scanned};
pub use search_index::{IndexPage, PageRange, QueuedLink, SearchIndex, Segment};
pub use shared_cache::{Draw, SharedCache};
pub use spool::{Spool, Spooled};
pub use threats::{
    Advisor, SkippedLines, SourceError, Threat, ThreatFeed, ThreatFeedReading, ThreatService,
};
pub use virus_scanner::{ScanResult, VirusScan, VirusScanner};

/// One deployment's back ends.
#[derive(Clone)]
pub struct Ports {
    pub links: Arc<dyn LinkStore>,
    pub search: Arc<dyn SearchIndex>,
    /// `None` if no other node can write to the links.
    pub changes: Option<Arc<dyn ChangeFeed>>,
    pub shared_cache: Option<Arc<dyn SharedCache>>,
    pub directory: Arc<dyn Directory>,
    pub ids: Arc<dyn IdCoordinator>,
    pub spool: Arc<dyn Spool>,
    pub click_sink: Arc<dyn ClickSink>,
    pub analytics: Arc<dyn Analytics>,
}

pub type StoreResult<T> = Result<T, StoreError>;

/// A failure of storage. Missing and conflicting data are answers, never errors.
///
/// After an error a write may or may not have taken effect. Callers of the API see the text, so it
/// holds no secret and no stored value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The store cannot answer now, and a retry may work.
    #[error("{0}")]
    Unavailable(String),
    /// The stored data cannot be read, and a retry will not help.
    #[error("stored data is damaged: {0}")]
    Damaged(String),
}

impl StoreError {
    pub fn unavailable(cause: impl Display) -> Self {
        Self::Unavailable(cause.to_string())
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}

/// The outcome of a conditional write. An applied write is durable.
#[must_use]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Write {
    Applied,
    Conflict,
}

impl Write {
    pub fn applied_if(condition: bool) -> Self {
        if condition { Self::Applied } else { Self::Conflict }
    }
}
