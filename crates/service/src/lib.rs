//! Hopwell's use cases, by feature. They check who may do what, and know storage only by its ports.
//!
//! This crate is internal: its interface may change in any release.

pub mod accounts;
mod background;
pub mod backups;
mod breaker;
mod bucket;
pub mod budget;
mod checkpoint;
pub mod clicks;
mod cluster;
mod damage;
pub mod domains;
pub mod edge;
mod erasure_clock;
mod error;
pub mod forms;
mod limits;
pub mod links;
mod metrics;
mod mint;
pub mod moderation;
mod moved;
mod notices;
mod per_core;
mod places;
mod random;
pub mod replay;
pub mod reports;
pub mod resolve;
pub mod safety;
mod sharing;
mod visitor_keys;
pub mod visits;
pub mod worker;

use std::{
    hash::Hasher,
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use accounts::Accounts;
use background::Background;
use backups::{BackupConfig, Backups};
use clicks::Clicks;
use cluster::Cluster;
use damage::NamedDamage;
use domains::Domains;
use edge::{EdgeConfig, Edges};
use erasure_clock::ErasureClock;
pub use error::{Denial, Error, Result};
use forms::Forms;
use hopwell_core::{
    Destination, Link, LinkKey, PublicUrl,
    mint::{Codebook, LengthPolicy},
    ports::{Places, Ports, StoreResult},
    reach,
    time::{self, Clock},
};
use jiff::Timestamp;
use limits::Limiter;
use links::{CreateRates, Links};
use metrics::Metrics;
pub use metrics::Shed;
use moderation::Moderator;
use moved::Moved;
pub use moved::REDIRECTS_AFTER_MOVE;
pub use notices::Notice;
pub use per_core::PerCore;
pub use places::PlaceSource;
use prometheus_client::registry::Registry;
use reports::Reports;
use resolve::{Resolver, Scanners};
use safety::{SafetyConfig, Screen};
use sharing::Sharing;
use siphasher::sip::SipHasher13;
use visitor_keys::VisitorKeys;
use visits::Visits;

/// After this long a node takes traffic with whatever part of its cache it has loaded.
const MAX_WARM_UP: Duration = Duration::from_secs(1);
const HOT_IF_CLICKED_WITHIN: Duration = Duration::from_secs(7 * 86_400);

/// One node's use cases and the work that it does in the background.
pub struct Service {
    pub accounts: Arc<Accounts>,
    pub domains: Arc<Domains>,
    pub backups: Arc<Backups>,
    pub forms: Forms,
    pub links: Arc<Links>,
    pub moderator: Arc<Moderator>,
    pub reports: Reports,
    pub resolver: Arc<Resolver>,
    pub visits: Visits,
    pub clicks: Arc<Clicks>,
    pub edges: Edges,
    node: Arc<Node>,
    ready: AtomicBool,
}

#[derive(Clone)]
pub struct Config {
    pub public_url: PublicUrl,
    pub code_length: LengthPolicy,
    pub default_ttl: Option<Duration>,
    /// `None` keeps expired links for ever.
    pub expired_retention: Option<Duration>,
    /// `None` lifts every limit on creating links.
    pub create_rates: Option<CreateRates>,
    pub anonymous: bool,
    pub anonymous_aliases: bool,
    pub scanner_defence: bool,
    pub safety: SafetyConfig,
    pub backups: Option<BackupConfig>,
    /// In full, for the commands that administrators are shown.
    pub data_dir: String,
    pub cache_bytes: u64,
    pub edge: EdgeConfig,
    /// `None` keeps clicks for ever.
    pub click_retention: Option<Duration>,
    pub spool_bytes: u64,
    /// How long a redirect waits for the link store.
    pub store_timeout: Duration,
    pub places: Option<Arc<dyn Places>>,
    /// Whether a click may arrive with its country already known.
    pub countries_from_proxy: bool,
}

/// What all features share.
struct Node {
    config: Config,
    ports: Ports,
    cluster: Cluster,
    sharing: Option<Arc<Sharing>>,
    clock: Arc<dyn Clock>,
    erasure_clock: ErasureClock,
    moved: Arc<Moved>,
    visitor_keys: Arc<VisitorKeys>,
    sites: domains::Table,
    codebook: Codebook,
    keyed: SipHasher13,
    named_damage: NamedDamage,
    metrics: Metrics,
    background: Background,
}

impl Node {
    /// Some of these are stored, so this must never change.
    fn hash(&self, text: &str) -> u64 {
        self.keyed.hash(text.as_bytes())
    }

    /// What stands in for an address. It differs by `context`, so that none can be matched with
    /// another.
    fn pseudonym(&self, address: IpAddr, context: &str) -> u64 {
        let mut hasher = self.keyed;
        hasher.write(&reach::octets(address));
        hasher.write(context.as_bytes());
        hasher.finish()
    }

    /// So short that even with the key, it fits tens of thousands of IPv4 addresses.
    fn stored_pseudonym(&self, address: IpAddr, context: &str) -> u16 {
        self.pseudonym(address, context) as u16
    }

    /// Of the links that were clicked lately, the most clicked first.
    async fn hot_keys(&self, limit: usize) -> StoreResult<Vec<LinkKey>> {
        let since = time::before(self.clock.now(), HOT_IF_CLICKED_WITHIN);
        self.ports.analytics.top_links(since, limit).await
    }

    fn link_at(&self, address: &Destination) -> Option<LinkKey> {
        self.config.public_url.link_at(address, |domain| self.sites.has(domain))
    }

    fn limiter(&self) -> Limiter {
        Limiter::local(self.keyed, self.metrics.shed.rate_bucket.clone())
            .shared_through(self.sharing.clone())
    }

    /// From when a link can no longer be revived, if ever.
    fn retained_until(&self, link: &Link) -> Option<Timestamp> {
        Some(time::after(link.retained_from()?, self.config.expired_retention?))
    }

    fn default_expiry(&self, now: Timestamp) -> Option<Timestamp> {
        self.config.default_ttl.map(|ttl| time::whole_microseconds(time::after(now, ttl)))
    }

    fn is_overdue(&self, link: &Link) -> bool {
        self.retained_until(link).is_some_and(|end| end <= self.clock.now())
    }
}

impl Service {
    pub async fn start(
        config: Config,
        ports: Ports,
        clock: Arc<dyn Clock>,
        registry: &mut Registry,
    ) -> Result<Arc<Self>> {
        let secret = ports.directory.secret("codes", random::secret()?.to_le_bytes()).await?;
        let key = ports.directory.secret("safety", random::secret()?.to_le_bytes()).await?;
        let metrics = Metrics::register(registry);
        let share = |cache| Sharing::new(cache, metrics.cluster.shared_errors.clone());
        let node = Arc::new(Node {
            cluster: Cluster::new(ports.changes.is_some()),
            sharing: ports.shared_cache.clone().map(share),
            sites: domains::Table::new(ports.directory.sites().await?, &config.public_url)?,
            config,
            ports,
            erasure_clock: ErasureClock::new(clock.uptime()),
            moved: Arc::default(),
            visitor_keys: Arc::new(VisitorKeys::new(random::secret()?.to_le_bytes())),
            clock,
            codebook: Codebook::new(secret),
            keyed: SipHasher13::new_with_key(&key),
            named_damage: NamedDamage::default(),
            metrics,
            background: Background::default(),
        });
        let scanners = Scanners::new(&node);
        let resolver = Resolver::start(&node, &scanners).await?;
        node.background.until_stopped(moved::keep_watching(node.clone(), resolver.clone()));
        node.background.to_completion(erasure_clock::run_until_stopped(node.clone()));
        visitor_keys::start(&node).await;
        let clicks = Clicks::start(&node, &scanners).await;
        let accounts = Arc::new(Accounts::of(&node));
        node.background.until_stopped(accounts.clone().keep_sweeping(node.clone()));
        node.background
            .to_completion(cluster::report_writes_until_stopped(node.clone(), accounts.clone()));
        let screen = Screen::start(&node);
        let links = Links::start(&node, &accounts, &resolver, &clicks, &screen);
        let service = Arc::new(Self {
            backups: Backups::start(&node, &accounts),
            moderator: Moderator::start(&node, &accounts, &links, &screen),
            domains: Domains::start(&node, &accounts),
            forms: Forms::start(&node),
            visits: Visits::new(&node, &accounts, &resolver),
            edges: Edges::new(&node, &resolver, &clicks),
            accounts,
            reports: Reports::new(&node, &links),
            links,
            resolver,
            clicks,
            node,
            ready: AtomicBool::new(false),
        });
        service.node.background.to_completion(cluster::contend_until_stopped(service.node.clone()));
        service.node.background.until_stopped(service.clone().warm_up());
        Ok(service)
    }

    async fn warm_up(self: Arc<Self>) {
        let mut prewarming = std::pin::pin!(self.resolver.prewarm());
        let finished = tokio::time::timeout(MAX_WARM_UP, &mut prewarming).await.is_ok();
        self.ready.store(true, Ordering::Relaxed);
        if !finished {
            prewarming.await;
        }
    }

    /// Whether the node should get redirect traffic. An outage of storage does not change that,
    /// since cached links still answer.
    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed) && !self.has_moved()
    }

    /// Whether the links have moved to another store, so that this node cannot tell which exist.
    pub fn has_moved(&self) -> bool {
        self.node.moved.has_moved()
    }

    /// When an expired link is erased with its clicks. `None` if it is kept for ever.
    pub fn retained_until(&self, link: &Link) -> Option<Timestamp> {
        self.node.retained_until(link)
    }

    /// The web layer counts what it refuses here too, so that operators watch one metric.
    pub fn shed(&self) -> &Shed {
        &self.node.metrics.shed
    }

    pub fn now(&self) -> Timestamp {
        self.node.clock.now()
    }

    /// When a link that is made now expires, unless it is told otherwise.
    pub fn default_expiry(&self) -> Option<Timestamp> {
        self.node.default_expiry(self.now())
    }

    pub fn allows_anonymous(&self) -> bool {
        self.node.config.anonymous
    }

    pub fn allows_anonymous_aliases(&self) -> bool {
        self.node.config.anonymous_aliases
    }

    pub fn public_url(&self) -> &PublicUrl {
        &self.node.config.public_url
    }

    /// Finishes the writes that have begun and stores the clicks that are queued.
    pub async fn stop(&self) {
        self.node.background.stop().await;
    }
}
