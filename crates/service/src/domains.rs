//! Adding, setting up and retiring short domains.

mod table;

use std::sync::Arc;

use hopwell_core::{
    Destination, Domain, DomainSettings, InvalidValue, is_our_route,
    ports::{Directory, LinkStore, StoreError, StoreResult, Write},
};
pub(crate) use table::DomainTable;
use tokio::sync::Mutex;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Caller},
    cluster::{Cluster, DirectoryCache},
};

const MAX_DOMAINS: usize = 10_000;

pub struct Domains {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    directory: Arc<dyn Directory>,
    links: Arc<dyn LinkStore>,
    table: Arc<DomainTable>,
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
    pub(crate) fn start(wiring: &Wiring, accounts: &Arc<Accounts>) -> Arc<Self> {
        let domains = Arc::new(Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            directory: wiring.ports.directory.clone(),
            links: wiring.ports.links.clone(),
            table: wiring.domains.clone(),
            accounts: accounts.clone(),
            changing: Mutex::default(),
            mirror: DirectoryCache::new(&wiring.cluster, |generations| generations.sites),
        });
        let this = domains.clone();
        wiring.context.background.until_stopped(async move {
            this.mirror.keep_up(|| this.load()).await;
        });
        domains
    }

    async fn load(&self) -> StoreResult<()> {
        self.table.replace_all(self.directory.sites().await?);
        Ok(())
    }

    /// The added domain that a request's `Host` names. `None` for the default one, which also
    /// takes every unknown host. Without added domains the header is not even looked for.
    pub fn at<'a>(&self, host: impl FnOnce() -> Option<&'a [u8]>) -> Option<Arc<DomainSettings>> {
        self.table.at(host)
    }

    pub fn site(&self, domain: &Domain) -> Arc<DomainSettings> {
        self.table.get(domain).unwrap_or_default()
    }

    /// The default one first, and then by name. Everybody who makes links may know them.
    pub fn all(&self) -> Vec<Arc<DomainSettings>> {
        self.table.all()
    }

    /// The domain that somebody means by a host, retired or not.
    pub fn named(&self, typed: &str) -> Result<Domain> {
        let domain = Domain::parse(typed).map_err(|_| Error::NotFound("domain"))?;
        match self.table.get(&domain) {
            Some(_) => Ok(domain),
            None if self.is_default(&domain) => Ok(Domain::DEFAULT),
            None => Err(Error::NotFound("domain")),
        }
    }

    /// Whether adding it could break links. Until then its host answers for the default domain, and
    /// a redirect does not note which host it was asked under.
    pub async fn may_hide_links(&self, by: &Caller, domain: &Domain) -> Result<bool> {
        by.must_be_admin()?;
        let is_new = !self.table.has(domain) && !self.is_default(domain);
        Ok(is_new && self.links.has_entries(&Domain::DEFAULT).await?)
    }

    /// A retired domain comes back with its links, and with the pages that `pages` leaves alone.
    pub async fn add(
        self: &Arc<Self>,
        by: &Caller,
        domain: Domain,
        pages: Pages,
    ) -> Result<DomainSettings> {
        self.change(by, async move |this| {
            let site = match this.table.get(&domain) {
                Some(old) if old.is_retired => {
                    DomainSettings { is_retired: false, ..DomainSettings::clone(&old) }
                }
                Some(_) => return Err(Error::DomainTaken),
                None if this.is_default(&domain) => return Err(Error::DomainTaken),
                None if this.table.len() >= MAX_DOMAINS => {
                    return Err(InvalidValue(format!("There can be {MAX_DOMAINS} domains.")).into());
                }
                None => DomainSettings { domain, ..DomainSettings::default() },
            };
            let site = this.store(this.with_pages(site, pages)?).await?;
            // A node that does not know the host would look for its links on the default domain.
            this.cluster.until_others_know().await;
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
            let site = this.table.get(&domain).ok_or(Error::NotFound("domain"))?;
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
            let site = this.table.get(&domain).ok_or(Error::NotFound("domain"))?;
            // Retired first, so that no link is made between the look and the removal.
            this.store(DomainSettings { is_retired: true, ..DomainSettings::clone(&site) }).await?;
            this.cluster.finish_writes().await?;
            let has_had_links = this.links.has_entries(&domain).await?;
            if !has_had_links {
                let _turn = this.mirror.turn().await;
                // Another node may have brought it back since.
                if this.directory.remove_site(&domain).await? == Write::Applied {
                    this.table.remove(&domain);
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
        let task = self.context.background.to_completion(async move {
            let _turn = this.changing.lock().await;
            this.mirror.catch_up(this.load()).await?;
            work(this.clone()).await
        });
        task.await.map_err(StoreError::unavailable)?
    }

    async fn store(&self, site: DomainSettings) -> Result<DomainSettings> {
        let _turn = self.mirror.turn().await;
        self.directory.put_site(&site).await?;
        self.table.put(site.clone());
        Ok(site)
    }

    fn with_pages(
        &self,
        site: DomainSettings,
        Pages { home, not_found }: Pages,
    ) -> Result<DomainSettings> {
        let is_added = |other: &Domain| *other == site.domain || self.table.has(other);
        for page in [&home, &not_found].into_iter().flatten().flatten() {
            let place = self.table.public_url.place_of(page, is_added);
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
        self.table.public_url.has_host(domain.as_stored())
    }
}
