//! Adding, setting up and retiring short domains.

mod table;

use std::sync::Arc;

use hopwell_core::{
    Destination, Domain, DomainSettings, InvalidValue, LinkKey, is_our_route,
    ports::{StoreError, StoreResult, Write},
};
pub(crate) use table::Table;
use tokio::sync::Mutex;

use crate::{
    Error, Node, Result,
    accounts::{Accounts, Caller},
    cluster::{self, DirectoryCache},
};

const MAX_DOMAINS: usize = 10_000;

pub struct Domains {
    node: Arc<Node>,
    accounts: Arc<Accounts>,
    changing: Mutex<()>,
    mirror: DirectoryCache,
}

/// The pages to replace. `None` leaves one as it is.
#[derive(Debug, Clone, Default)]
pub struct Pages {
    pub home: Option<Option<Destination>>,
    pub not_found: Option<Option<Destination>>,
}

impl Domains {
    pub(crate) fn start(node: &Arc<Node>, accounts: &Arc<Accounts>) -> Arc<Self> {
        let domains = Arc::new(Self {
            node: node.clone(),
            accounts: accounts.clone(),
            changing: Mutex::default(),
            mirror: DirectoryCache::of(|generations| generations.sites),
        });
        let this = domains.clone();
        node.background.until_stopped(async move {
            this.mirror.keep_up(&this.node, || this.load()).await;
        });
        domains
    }

    async fn load(&self) -> StoreResult<()> {
        self.node.sites.replace_all(self.node.ports.directory.sites().await?);
        Ok(())
    }

    /// The added domain that a request's `Host` names. `None` for the default one, which also
    /// takes every unknown host. Without added domains the header is not even looked for.
    pub fn at<'a>(&self, host: impl FnOnce() -> Option<&'a [u8]>) -> Option<Arc<DomainSettings>> {
        self.node.sites.at(host)
    }

    pub fn site(&self, domain: &Domain) -> Arc<DomainSettings> {
        self.node.sites.get(domain).unwrap_or_default()
    }

    /// The default one first, and then by name. Everybody who makes links may know them.
    pub fn all(&self) -> Vec<Arc<DomainSettings>> {
        self.node.sites.all()
    }

    /// The domain that somebody means by a host, retired or not.
    pub fn named(&self, typed: &str) -> Result<Domain> {
        let domain = Domain::parse(typed).map_err(|_| Error::NotFound("domain"))?;
        match self.node.sites.get(&domain) {
            Some(_) => Ok(domain),
            None if self.is_default(&domain) => Ok(Domain::DEFAULT),
            None => Err(Error::NotFound("domain")),
        }
    }

    /// What an address would ask this server for, if it is one of its short links.
    pub fn link_at(&self, address: &Destination) -> Option<LinkKey> {
        self.node.link_at(address)
    }

    /// Whether adding it could break links. Until then its host answers for the default domain, and
    /// a redirect does not note which host it was asked under.
    pub async fn may_hide_links(&self, by: &Caller, domain: &Domain) -> Result<bool> {
        by.must_be_admin()?;
        let is_new = !self.node.sites.has(domain) && !self.is_default(domain);
        Ok(is_new && self.node.ports.links.has_entries(&Domain::DEFAULT).await?)
    }

    /// A retired domain comes back with its links, and with the pages that `pages` leaves alone.
    pub async fn add(
        self: &Arc<Self>,
        by: &Caller,
        domain: Domain,
        pages: Pages,
    ) -> Result<DomainSettings> {
        self.change(by, async move |this| {
            let site = match this.node.sites.get(&domain) {
                Some(old) if old.is_retired => {
                    DomainSettings { is_retired: false, ..DomainSettings::clone(&old) }
                }
                Some(_) => return Err(Error::DomainTaken),
                None if this.is_default(&domain) => return Err(Error::DomainTaken),
                None if this.node.sites.len() >= MAX_DOMAINS => {
                    return Err(InvalidValue(format!("There can be {MAX_DOMAINS} domains.")).into());
                }
                None => DomainSettings { domain, ..DomainSettings::default() },
            };
            let site = this.store(this.with_pages(site, pages)?).await?;
            // A node that does not know the host would look for its links on the default domain.
            this.node.cluster.until_others_know().await;
            Ok(site)
        })
        .await
    }

    pub async fn edit(
        self: &Arc<Self>,
        by: &Caller,
        domain: Domain,
        pages: Pages,
    ) -> Result<DomainSettings> {
        self.change(by, async move |this| {
            let site = this.node.sites.get(&domain).ok_or(Error::NotFound("domain"))?;
            this.store(this.with_pages(DomainSettings::clone(&site), pages)?).await
        })
        .await
    }

    /// Says whether it is kept as retired, which it is if it ever had a link.
    pub async fn remove(self: &Arc<Self>, by: &Caller, domain: Domain) -> Result<bool> {
        self.change(by, async move |this| {
            if domain == Domain::DEFAULT {
                let refusal = "The default domain is that of `public_url`, and cannot be removed.";
                return Err(InvalidValue::new(refusal).into());
            }
            let site = this.node.sites.get(&domain).ok_or(Error::NotFound("domain"))?;
            // Retired first, so that no link is made between the look and the removal.
            this.store(DomainSettings { is_retired: true, ..DomainSettings::clone(&site) }).await?;
            cluster::until_others_finish_writes(&this.node).await?;
            this.accounts.finish_writes().await;
            let has_had_links = this.node.ports.links.has_entries(&domain).await?;
            if !has_had_links {
                let _turn = this.mirror.turn().await;
                // Another node may have brought it back since.
                if this.node.ports.directory.remove_site(&domain).await? == Write::Applied {
                    this.node.sites.remove(&domain);
                }
            }
            Ok(has_had_links)
        })
        .await
    }

    /// One at a time, and to its end, so that memory and storage agree if the caller hangs up.
    async fn change<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        self: &Arc<Self>,
        caller: &Caller,
        work: impl FnOnce(Arc<Self>) -> F + Send + 'static,
    ) -> Result<T> {
        caller.must_be_admin()?;
        drop(self.accounts.begin_write(caller).await?);
        let this = self.clone();
        let task = self.node.background.to_completion(async move {
            let _turn = this.changing.lock().await;
            this.mirror.catch_up(&this.node, this.load()).await?;
            work(this.clone()).await
        });
        task.await.map_err(StoreError::unavailable)?
    }

    async fn store(&self, site: DomainSettings) -> Result<DomainSettings> {
        let _turn = self.mirror.turn().await;
        self.node.ports.directory.put_site(&site).await?;
        self.node.sites.put(site.clone());
        Ok(site)
    }

    fn with_pages(
        &self,
        site: DomainSettings,
        Pages { home, not_found }: Pages,
    ) -> Result<DomainSettings> {
        let is_added = |other: &Domain| *other == site.domain || self.node.sites.has(other);
        for page in [&home, &not_found].into_iter().flatten().flatten() {
            let place = self.node.config.public_url.place_of(page, is_added);
            let is_circle = |(domain, path): (Domain, String)| {
                !is_our_route(&path) || (path.is_empty() && domain == site.domain)
            };
            if place.is_some_and(is_circle) {
                let refusal = "A domain's page cannot be a short link of this server, or the \
                               domain's own front page. Give the address behind it.";
                return Err(InvalidValue::new(refusal).into());
            }
        }
        let (home, not_found) = (home.unwrap_or(site.home), not_found.unwrap_or(site.not_found));
        Ok(DomainSettings { home, not_found, ..site })
    }

    fn is_default(&self, domain: &Domain) -> bool {
        self.node.config.public_url.has_host(domain.as_stored())
    }
}
