//! Creating, reading, changing and retiring links.

mod author;
mod bulk;
mod create;
mod decide;
mod edit;
mod export;
mod idempotent;
mod import;
mod keyed_locks;
mod most_clicked;
mod order;
mod passwords;
mod read;
mod search;
mod sweep;
mod tags;
mod writer;

use std::{collections::HashSet, sync::Arc};

pub use author::{Author, CreateRates};
pub use bulk::{BulkAction, MAX_BULK_LINKS};
pub use create::{BATCH_LIMIT, NewLink};
pub(crate) use decide::Decision;
pub use edit::Precondition;
pub use export::{Export, Exported};
use hopwell_core::{
    Destination, Domain, Entry, Fate, InvalidDestination, InvalidValue, Link, LinkKey,
    LinkSettings, Status, ports::Revision,
};
pub use idempotent::Idempotency;
pub use import::{ImportOutcome, ImportRequest, MAX_PROBLEMS, Progress, Sample};
use keyed_locks::KeyedLocks;
pub use order::{Cursor, Order};
pub use read::{HistoryPage, LinkPage, ListRequest};
pub use tags::MAX_LINKS_COUNTED;
use tokio::sync::Semaphore;
use writer::Writer;

use crate::{
    Error, Node, Result,
    accounts::{Accounts, Caller, Hasher},
    clicks::Clicks,
    limits::Limiter,
    mint::Minter,
    resolve::Resolver,
    safety::Screen,
};

pub struct Links {
    node: Arc<Node>,
    accounts: Arc<Accounts>,
    resolver: Arc<Resolver>,
    clicks: Arc<Clicks>,
    minter: Arc<Minter>,
    writer: Writer,
    screen: Arc<Screen>,
    limiter: Limiter,
    edit_turns: KeyedLocks,
    repeat_turns: KeyedLocks,
    hasher: Hasher,
    import_turns: Semaphore,
}

/// A link as its owner sees it.
#[derive(Debug, Clone)]
pub struct LinkView {
    pub link: Link,
    pub status: Status,
    /// Then it answers 410, whatever its status.
    pub is_domain_retired: bool,
    /// People. `None` while analytics is down, which must not hold up work on links.
    pub clicks: Option<u64>,
}

impl Links {
    pub(crate) fn start(
        node: &Arc<Node>,
        accounts: &Arc<Accounts>,
        resolver: &Arc<Resolver>,
        clicks: &Arc<Clicks>,
        screen: &Arc<Screen>,
    ) -> Arc<Self> {
        let links = Arc::new(Self {
            node: node.clone(),
            accounts: accounts.clone(),
            resolver: resolver.clone(),
            clicks: clicks.clone(),
            minter: Minter::start(node),
            writer: Writer::new(node, resolver, clicks),
            screen: screen.clone(),
            limiter: node.limiter(),
            edit_turns: KeyedLocks::default(),
            repeat_turns: KeyedLocks::default(),
            hasher: accounts.hasher.with_own_queue(),
            import_turns: Semaphore::new(import::IMPORTS_AT_ONCE),
        });
        node.background.until_stopped(links.clone().keep_sweeping());
        links
    }

    /// The one way to a link on a caller's behalf, and so the one place that checks ownership.
    pub(crate) async fn owned(&self, caller: &Caller, key: &LinkKey) -> Result<Link> {
        match self.node.ports.links.get(key).await?.ok_or(Error::NotFound("link"))? {
            Entry::Tombstone(_, fate) => Err(Error::Gone(fate)),
            Entry::Live(link) if self.node.is_overdue(&link) => Err(Error::Gone(Fate::Expired)),
            Entry::Damaged(link) => {
                caller.must_own(link.owner)?;
                self.node.note_damage(&link.key);
                Err(Error::Damaged(link))
            }
            Entry::Live(link) => {
                caller.must_own(link.owner)?;
                Ok(link)
            }
        }
    }

    pub(crate) fn evict(&self, key: &LinkKey) {
        self.resolver.changed(key, Revision::FIRST);
    }

    pub(crate) async fn until_others_finish_writes(&self) -> hopwell_core::ports::StoreResult<()> {
        crate::cluster::until_others_finish_writes(&self.node).await
    }

    /// The rules that depend on the time and on the deployment. What `old` had already may stay.
    fn check(
        &self,
        key: Option<&LinkKey>,
        new: &LinkSettings,
        old: Option<&LinkSettings>,
    ) -> Result<()> {
        let is_new =
            |url: &&Destination| old.is_none_or(|old| old.destinations().all(|d| d != *url));
        self.refuse_own_links(new.destinations().filter(is_new))?;
        key.map_or(Ok(()), |key| self.refuse_loops(key, new.destinations().filter(is_new)))?;
        refuse_new_unknown_codes(new, old)?;
        let Some(expiry) = new.expires_at else { return Ok(()) };
        let period = |settings: &LinkSettings| (settings.campaign.starts_at, settings.expires_at);
        let fault = match () {
            () if old.is_some_and(|old| period(old) == period(new)) => return Ok(()),
            () if new.campaign.starts_at.is_some_and(|start| start >= expiry) => {
                "`starts_at` is not before the expiry, so the link would never work."
            }
            () if expiry <= self.node.clock.now()
                && old.is_none_or(|old| old.expires_at != new.expires_at) =>
            {
                "`expires_at` is in the past. Give a later time."
            }
            () => return Ok(()),
        };
        Err(InvalidValue::new(fault).into())
    }

    fn refuse_own_links<'a>(&self, mut urls: impl Iterator<Item = &'a Destination>) -> Result<()> {
        match urls.any(|url| self.node.link_at(url).is_some()) {
            true => Err(InvalidDestination::OwnShortLink.into()),
            false => Ok(()),
        }
    }

    fn refuse_loops<'a>(
        &self,
        key: &LinkKey,
        mut urls: impl Iterator<Item = &'a Destination>,
    ) -> Result<()> {
        match urls.any(|url| self.node.config.public_url.is_same_link_but_for_www(key, url)) {
            true => Err(InvalidDestination::Loop.into()),
            false => Ok(()),
        }
    }

    fn check_domain(&self, domain: &Domain) -> Result<()> {
        let refusal =
            || InvalidValue(format!("The domain {domain} is retired, and takes no links."));
        if self.node.sites.takes_links(domain) { Ok(()) } else { Err(refusal().into()) }
    }

    fn view(&self, link: Link, clicks: Option<u64>) -> LinkView {
        let is_domain_retired = !self.node.sites.takes_links(&link.key.domain);
        LinkView { status: link.status(self.node.clock.now()), is_domain_retired, link, clicks }
    }
}

fn refuse_new_unknown_codes(new: &LinkSettings, old: Option<&LinkSettings>) -> Result<()> {
    let stored = old.iter().flat_map(|old| old.campaign.rules.unknown_codes());
    let stored: HashSet<_> = stored.map(|one| (one.code, one.is_country)).collect();
    match new
        .campaign
        .rules
        .unknown_codes()
        .find(|one| !stored.contains(&(one.code, one.is_country)))
    {
        Some(unknown) => Err(InvalidValue(unknown.message()).into()),
        None => Ok(()),
    }
}
