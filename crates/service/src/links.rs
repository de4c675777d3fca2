//! Creating, reading, changing and retiring links.

mod author;
mod bulk;
mod create;
mod decide;
mod edit;
mod idempotent;
mod most_clicked;
mod order;
mod read;
mod sweep;
mod tags;
mod turns;
mod writer;

use std::sync::Arc;

pub use author::{Author, CreateRates};
pub use bulk::BulkAction;
pub use create::{BATCH_LIMIT, NewLink};
pub(crate) use decide::Decision;
pub use edit::Precondition;
use hopwell_core::{Destination, Entry, InvalidDestination, InvalidValue, Link, LinkKey, Status};
pub use idempotent::Idempotency;
use jiff::Timestamp;
pub use order::{Cursor, Order};
pub use read::{HistoryPage, LinkPage, ListRequest};
pub use tags::MOST_LINKS_COUNTED;
use turns::Turns;
use writer::Writer;

use crate::{
    Error, Node, Result,
    accounts::{Accounts, Caller},
    clicks::Clicks,
    limits::Limiter,
    mint::Minter,
    resolve::{Resolver, SweepHints},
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
    edit_turns: Turns,
    repeat_turns: Turns,
}

/// A link as its owner sees it.
#[derive(Debug, Clone)]
pub struct LinkView {
    pub link: Link,
    pub status: Status,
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
        sweep_hints: SweepHints,
    ) -> Arc<Self> {
        let links = Arc::new(Self {
            node: node.clone(),
            accounts: accounts.clone(),
            resolver: resolver.clone(),
            clicks: clicks.clone(),
            minter: Minter::new(node),
            writer: Writer::new(node, resolver, clicks),
            screen: screen.clone(),
            limiter: node.limiter(),
            edit_turns: Turns::default(),
            repeat_turns: Turns::default(),
        });
        node.background.until_stopped(links.clone().keep_sweeping(sweep_hints));
        links
    }

    /// The one way to a link on a caller's behalf, and so the one place that checks ownership.
    pub(crate) async fn owned(&self, caller: &Caller, key: &LinkKey) -> Result<Link> {
        let entry = self.node.ports.links.get(key).await?.ok_or(Error::NotFound("link"))?;
        match self.resolver.without_overdue(entry) {
            Entry::Tombstone(_, fate) => Err(Error::Gone(fate)),
            Entry::Live(link) => {
                caller.must_own(link.owner)?;
                Ok(link)
            }
        }
    }

    /// The rules that depend on the time and on the deployment, for creates and edits alike.
    fn check(&self, destination: Option<&Destination>, expiry: Option<Timestamp>) -> Result<()> {
        if destination.is_some_and(|url| self.node.config.public_url.code_in(url).is_some()) {
            return Err(InvalidDestination::OwnShortLink.into());
        }
        if expiry.is_some_and(|expiry| expiry <= self.node.clock.now()) {
            return Err(InvalidValue::new("`expires_at` is in the past. Give a later time.").into());
        }
        Ok(())
    }

    fn view(&self, link: Link, clicks: Option<u64>) -> LinkView {
        LinkView { status: link.status(self.node.clock.now()), link, clicks }
    }
}
