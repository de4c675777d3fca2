//! Creating, reading, changing and retiring links.

mod aliases;
mod batch;
mod bin;
mod bulk;
mod create;
mod deletion;
mod directory;
mod edit;
mod export;
mod external;
mod go_links;
mod health;
mod idempotent;
mod import;
mod keyed_locks;
mod most_clicked;
mod moves;
mod numbered;
mod order;
mod passwords;
mod rate_limits;
mod read;
mod restrict;
mod reuse;
mod search;
mod sweep;
mod titles;
mod validation;
mod writer;

use std::{sync::Arc, time::Duration};

pub use bin::BIN_RETENTION;
pub use bulk::{BulkAction, BulkOutcome, MAX_BULK_LINKS};
pub use create::{BATCH_LIMIT, NewLink};
pub use directory::DirectoryPage;
pub use edit::Precondition;
pub use export::{Export, Exported};
use hopwell_core::{
    Entry, Fate, Link, LinkKey, Status,
    health::Health,
    ports::{Analytics, LateVisits, LinkStore, Revision},
    time,
};
use hopwell_search::Search;
pub use idempotent::Idempotency;
pub use import::{ImportOutcome, ImportRequest, Importer, MAX_PROBLEMS, Progress, Sample};
use jiff::Timestamp;
pub(crate) use keyed_locks::KeyedLocks;
pub use numbered::{LinkCounts, NumberedPage, NumberedRequest, SortBy};
pub use order::{Cursor, Order};
pub use rate_limits::CreateRates;
use rate_limits::RateLimits;
pub use read::{HistoryPage, LinkPage, ListRequest, MAX_LINKS_COUNTED, MAX_PAGES_COUNTED, Total};
pub(crate) use restrict::Decision;
pub use reuse::Reuse;
pub(crate) use search::spellings;
pub(crate) use sweep::Sweeper;
use tokio::sync::Semaphore;
use writer::Writer;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Author, Caller, Hasher},
    audit::{LinkRecorder, Recorder},
    clicks::ClickJobs,
    damage::DamageLog,
    domains::DomainTable,
    edge::Purges,
    mint::Minter,
    resolve::Resolver,
    safety::Screener,
    watchdog::HealthReader,
};

pub struct Links {
    context: Arc<Context>,
    store: Arc<dyn LinkStore>,
    search: Arc<Search>,
    analytics: Arc<dyn Analytics>,
    late_visits: Arc<dyn LateVisits>,
    domains: Arc<DomainTable>,
    damage: Arc<DamageLog>,
    default_ttl: Option<Duration>,
    expired_retention: Option<Duration>,
    anonymous: bool,
    anonymous_aliases: bool,
    accounts: Arc<Accounts>,
    audit: Arc<Recorder>,
    link_audit: LinkRecorder,
    resolver: Arc<Resolver>,
    pub(crate) click_jobs: ClickJobs,
    minter: Arc<Minter>,
    writer: Writer,
    screener: Arc<Screener>,
    rate_limits: Arc<RateLimits>,
    edit_locks: KeyedLocks,
    idempotency_locks: KeyedLocks,
    reuse_locks: KeyedLocks,
    hasher: Hasher,
    health: HealthReader,
    close_match_slots: Semaphore,
}

/// A link as the members of its workspace see it.
#[derive(Debug, Clone)]
pub struct LinkView {
    pub link: Link,
    pub status: Status,
    /// If so, the link answers 410 whatever its status.
    pub is_domain_retired: bool,
    /// Clicks by people. `None` while analytics is down, so that links can still be managed.
    pub clicks: Option<u64>,
    /// How often people have opened the link after it had ended. `None` unless it has ended, and
    /// while the count cannot be read.
    pub late_visits: Option<u64>,
    pub health: Health,
    /// A request that would have created a link found this one instead.
    pub was_found: bool,
}

impl Links {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        resolver: &Arc<Resolver>,
        click_jobs: &ClickJobs,
        screener: &Arc<Screener>,
        purges: &Arc<Purges>,
    ) -> Arc<Self> {
        Arc::new(Self {
            context: wiring.context.clone(),
            store: wiring.ports.links.clone(),
            search: wiring.search.clone(),
            analytics: wiring.ports.analytics.clone(),
            late_visits: wiring.ports.directory.clone(),
            domains: wiring.domains.clone(),
            damage: wiring.damage.clone(),
            default_ttl: wiring.config.default_ttl,
            expired_retention: wiring.config.expired_retention,
            anonymous: wiring.config.anonymous,
            anonymous_aliases: wiring.config.anonymous_aliases,
            accounts: accounts.clone(),
            audit: wiring.audit.clone(),
            link_audit: LinkRecorder::start(wiring),
            resolver: resolver.clone(),
            click_jobs: click_jobs.clone(),
            minter: Minter::start(wiring),
            writer: Writer::new(wiring, resolver, click_jobs, purges),
            screener: screener.clone(),
            rate_limits: Arc::new(RateLimits::new(wiring, screener)),
            edit_locks: KeyedLocks::default(),
            idempotency_locks: KeyedLocks::default(),
            reuse_locks: KeyedLocks::default(),
            hasher: accounts.hasher.with_separate_queue(),
            health: HealthReader::new(wiring),
            close_match_slots: Semaphore::new(directory::CLOSE_MATCHES_AT_ONCE),
        })
    }

    pub(crate) async fn read_for(
        &self,
        caller: &Caller,
        action: Action,
        key: &LinkKey,
    ) -> Result<Link> {
        self.read_even_in_bin(caller, action, key).await.and_then(outside_bin)
    }

    /// Reads a link for a caller. This is the one place that checks who may reach a link.
    pub(crate) async fn read_even_in_bin(
        &self,
        caller: &Caller,
        action: Action,
        key: &LinkKey,
    ) -> Result<Link> {
        match self.entry_behind(key).await?.ok_or(Error::NotFound("link"))? {
            Entry::Alias(..) => Err(Error::NotFound("link")),
            Entry::Tombstone(_, fate) => Err(Error::Gone(fate)),
            Entry::Live(link)
                if link.is_binned()
                    && (self.is_past_retention(&link)
                        || caller.may(Action::View, link.owner).is_err()) =>
            {
                Err(Error::Gone(Fate::Deleted))
            }
            Entry::Live(link) if self.is_past_retention(&link) => Err(Error::Gone(Fate::Expired)),
            Entry::Damaged(link) => {
                caller.may(action, link.owner)?;
                self.damage.record(&link.key);
                Err(Error::Damaged(link))
            }
            Entry::Live(link) => {
                caller.may(action, link.owner)?;
                Ok(link)
            }
        }
    }

    pub(crate) fn evict(&self, key: &LinkKey) {
        self.resolver.changed(key, Revision::FIRST);
    }

    /// Returns the time from which an expired link can no longer be revived, or one in the bin
    /// restored.
    pub(crate) fn retained_until(&self, link: &Link) -> Option<Timestamp> {
        let of_expiry = link.retained_from().zip(self.expired_retention);
        let of_bin = link.settings.extra.binned_at.zip(Some(BIN_RETENTION));
        of_expiry.into_iter().chain(of_bin).map(|(start, period)| time::after(start, period)).min()
    }

    /// Whether a link counts as erased, although the sweeper may not have reached it yet.
    pub(crate) fn is_past_retention(&self, link: &Link) -> bool {
        self.retained_until(link).is_some_and(|end| end <= self.context.now())
    }

    pub(crate) fn default_expiry(&self, start: Timestamp) -> Option<Timestamp> {
        self.default_ttl.map(|ttl| time::whole_microseconds(time::after(start, ttl)))
    }

    fn view(&self, link: Link, clicks: Option<u64>) -> LinkView {
        LinkView::new(link, clicks, &self.domains, self.context.now())
    }
}

impl LinkView {
    pub(crate) fn new(
        link: Link,
        clicks: Option<u64>,
        domains: &DomainTable,
        now: Timestamp,
    ) -> Self {
        let (status, is_domain_retired) =
            (link.status(now), !domains.takes_links(&link.key.domain));
        Self {
            status,
            is_domain_retired,
            link,
            clicks,
            late_visits: None,
            health: Health::default(),
            was_found: false,
        }
    }
}

fn outside_bin(link: Link) -> Result<Link> {
    if link.is_binned() { Err(Error::InBin) } else { Ok(link) }
}
