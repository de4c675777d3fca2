//! Adding, setting up and retiring short domains.

mod table;

use std::sync::Arc;

use hopwell_core::{
    AppFileText, AuditAction, Brand, Code, Color, Destination, Domain, DomainSettings, ImageId,
    InvalidValue, Label, LinkKey, OwnerId, is_our_route,
    ports::{Directory, LinkStore, StoreError, StoreResult, Write},
};
pub(crate) use table::DomainTable;
use tokio::sync::Mutex;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Caller},
    audit::{Actor, Recorder},
    cluster::{Cluster, DirectoryCache},
    edge::Purges,
    images::check_logo,
    safety::Blocklists,
};

const MAX_DOMAINS: usize = 10_000;
const MAX_WORKSPACES_PER_DOMAIN: usize = 1_000;

pub struct Domains {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    directory: Arc<dyn Directory>,
    audit: Arc<Recorder>,
    links: Arc<dyn LinkStore>,
    table: Arc<DomainTable>,
    accounts: Arc<Accounts>,
    blocklists: Arc<Blocklists>,
    purges: Arc<Purges>,
    changing: Mutex<()>,
    directory_cache: DirectoryCache,
}

/// Changes to a domain's settings. An outer `None` leaves that setting unchanged.
#[derive(Debug, Clone, Default)]
pub struct DomainPatch {
    pub home: Option<Option<Destination>>,
    pub not_found: Option<Option<Destination>>,
    pub gone: Option<Option<Destination>>,
    pub brand_name: Option<Option<Label>>,
    pub brand_logo: Option<Option<ImageId>>,
    pub brand_color: Option<Option<Color>>,
    pub workspaces: Option<Option<Vec<OwnerId>>>,
    pub is_private: Option<bool>,
    pub apple_app_site_association: Option<Option<AppFileText>>,
    pub assetlinks: Option<Option<AppFileText>>,
}

impl Domains {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        blocklists: &Arc<Blocklists>,
        purges: &Arc<Purges>,
    ) -> Arc<Self> {
        let domains = Arc::new(Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            directory: wiring.ports.directory.clone(),
            audit: wiring.audit.clone(),
            links: wiring.ports.links.clone(),
            table: wiring.domains.clone(),
            accounts: accounts.clone(),
            blocklists: blocklists.clone(),
            purges: purges.clone(),
            changing: Mutex::default(),
            directory_cache: DirectoryCache::new(&wiring.cluster, |generations| {
                generations.domains
            }),
        });
        let this = domains.clone();
        wiring.context.background.until_stopped(async move {
            this.directory_cache.keep_refreshing(|| this.load()).await;
        });
        domains
    }

    async fn load(&self) -> StoreResult<()> {
        self.table.replace_all(self.directory.domains().await?);
        Ok(())
    }

    /// Returns the added domain that a request's `Host` names, or `None` for the default domain,
    /// which also serves unknown hosts. `host` is not called until a domain has been added.
    pub fn at<'a>(&self, host: impl FnOnce() -> Option<&'a [u8]>) -> Option<Arc<DomainSettings>> {
        self.table.at(host)
    }

    /// Takes no lock, because every redirect on the default domain asks.
    pub fn is_default_private(&self) -> bool {
        self.table.is_default_private()
    }

    /// Returns the link that a code or a short URL names. The URL may lack its scheme.
    pub fn link_named(&self, typed: &str) -> Option<LinkKey> {
        self.table
            .pasted_link(typed)
            .or_else(|| Some(LinkKey { domain: Domain::DEFAULT, code: Code::requested(typed)? }))
    }

    pub fn settings(&self, domain: &Domain) -> Arc<DomainSettings> {
        self.table.get(domain).unwrap_or_default()
    }

    /// Returns all domains, the default first and the others by name. Any user may see them.
    pub fn all(&self) -> Vec<Arc<DomainSettings>> {
        self.table.all()
    }

    /// Finds the domain with this host name, even if it is retired.
    pub fn named(&self, typed: &str) -> Result<Domain> {
        let domain = Domain::parse(typed).map_err(|_| Error::NotFound("domain"))?;
        match self.table.get(&domain) {
            Some(_) => Ok(domain),
            None if self.is_default(&domain) => Ok(Domain::DEFAULT),
            None => Err(Error::NotFound("domain")),
        }
    }

    /// Whether adding the domain could break links. Until it is added, its host serves the default
    /// domain's links, and redirects do not record which host was used.
    pub async fn may_hide_links(&self, by: &Caller, domain: &Domain) -> Result<bool> {
        by.must_be_admin()?;
        let is_new = !self.table.has(domain) && !self.is_default(domain);
        Ok(is_new && self.links.has_entries(&Domain::DEFAULT).await?)
    }

    /// Adding a retired domain restores its links, and the settings that `patch` does not change.
    pub async fn add(
        self: &Arc<Self>,
        by: &Caller,
        domain: Domain,
        patch: DomainPatch,
    ) -> Result<DomainSettings> {
        self.change(by, async move |this, by| {
            let settings = match this.table.get(&domain) {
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
            let settings = this.store(this.patched(settings, patch).await?).await?;
            this.record(by, AuditAction::DomainAdded, &settings).await;
            // A node that does not know the domain yet would look for its links on the default
            // domain.
            this.cluster.wait_for_propagation().await;
            Ok(settings)
        })
        .await
    }

    pub async fn edit(
        self: &Arc<Self>,
        by: &Caller,
        domain: Domain,
        patch: DomainPatch,
    ) -> Result<DomainSettings> {
        self.change(by, async move |this, by| {
            let settings = this.table.get(&domain).ok_or(Error::NotFound("domain"))?;
            let settings =
                this.store(this.patched(DomainSettings::clone(&settings), patch).await?).await?;
            this.record(by, AuditAction::DomainChanged, &settings).await;
            Ok(settings)
        })
        .await
    }

    /// Returns `true` if the domain was only retired, which happens if it ever had a link.
    pub async fn remove(self: &Arc<Self>, by: &Caller, domain: Domain) -> Result<bool> {
        self.change(by, async move |this, by| {
            if domain == Domain::DEFAULT {
                let refusal = "The default domain is that of `public_url`, and cannot be removed.";
                return Err(InvalidValue::new(refusal).into());
            }
            let settings = this.table.get(&domain).ok_or(Error::NotFound("domain"))?;
            // The domain is retired first, so that no link is created between the check and the
            // removal.
            this.store(DomainSettings { is_retired: true, ..DomainSettings::clone(&settings) })
                .await?;
            this.record(by, AuditAction::DomainRemoved, &settings).await;
            this.cluster.finish_writes().await?;
            let has_had_links = this.links.has_entries(&domain).await?;
            if !has_had_links {
                let _guard = this.directory_cache.lock().await;
                // The removal is conditional, because another node may have restored the domain
                // meanwhile.
                if this.directory.remove_domain(&domain).await? == Write::Applied {
                    this.table.remove(&domain);
                }
            }
            Ok(has_had_links)
        })
        .await
    }

    /// Runs changes one at a time and to completion, so that memory and storage agree even if the
    /// client disconnects.
    async fn change<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        self: &Arc<Self>,
        caller: &Caller,
        work: impl FnOnce(Arc<Self>, Actor) -> F + Send + 'static,
    ) -> Result<T> {
        caller.must_be_admin()?;
        drop(self.accounts.begin_write(caller).await?);
        let (this, by) = (self.clone(), caller.into());
        let task = self.context.background.to_completion(async move {
            let _guard = this.changing.lock().await;
            this.directory_cache.refresh(this.load()).await?;
            work(this.clone(), by).await
        });
        task.await.map_err(StoreError::unavailable)?
    }

    async fn record(&self, by: Actor, action: AuditAction, settings: &DomainSettings) {
        let event = self.audit.event(by, action, self.table.public_url.host_of(&settings.domain));
        let event = event.with("workspaces", &settings.workspaces);
        self.audit.record(event.with("private", settings.is_private)).await;
    }

    async fn store(&self, settings: DomainSettings) -> Result<DomainSettings> {
        let _guard = self.directory_cache.lock().await;
        let was_public = self.table.get(&settings.domain).is_some_and(|old| !old.is_private);
        let write = async {
            self.directory.put_domain(&settings).await?;
            self.table.put(settings.clone());
            Ok(())
        };
        match was_public && settings.is_private {
            true => self.purges.of_domain(&settings.domain, write).await?,
            false => write.await?,
        }
        Ok(settings)
    }

    async fn patched(
        &self,
        settings: DomainSettings,
        patch: DomainPatch,
    ) -> Result<DomainSettings> {
        let DomainPatch {
            home,
            not_found,
            gone,
            brand_name,
            brand_logo,
            brand_color,
            workspaces,
            ..
        } = patch;
        check_logo(&*self.directory, brand_logo.flatten()).await?;
        let is_added = |other: &Domain| *other == settings.domain || self.table.has(other);
        for page in [&home, &not_found, &gone].into_iter().flatten().flatten() {
            let place = self.table.public_url.place_of(page, is_added);
            let is_loop = |(domain, path): (Domain, String)| {
                !is_our_route(&path) || (path.is_empty() && domain == settings.domain)
            };
            if place.is_some_and(is_loop) {
                let refusal = "A domain's page cannot be a short link of this server, or the \
                               domain's own front page. Give the address behind it.";
                return Err(InvalidValue::new(refusal).into());
            }
        }
        for (new, old) in
            [(&home, &settings.home), (&not_found, &settings.not_found), (&gone, &settings.gone)]
        {
            if let Some(Some(page)) = new.as_ref().filter(|new| *new != old) {
                self.refuse_blocked(page).await?;
            }
        }
        let workspaces = match workspaces {
            Some(Some(ids)) => Some(self.existing_workspaces(ids, &settings).await?),
            Some(None) => None,
            None => settings.workspaces,
        };
        let (home, not_found) =
            (home.unwrap_or(settings.home), not_found.unwrap_or(settings.not_found));
        let brand = Brand {
            name: brand_name.unwrap_or(settings.brand.name),
            logo: brand_logo.unwrap_or(settings.brand.logo),
            color: brand_color.unwrap_or(settings.brand.color),
        };
        let gone = gone.unwrap_or(settings.gone);
        Ok(DomainSettings {
            home,
            not_found,
            gone,
            brand,
            workspaces,
            is_private: patch.is_private.unwrap_or(settings.is_private),
            apple_app_site_association: (patch.apple_app_site_association)
                .unwrap_or(settings.apple_app_site_association),
            assetlinks: patch.assetlinks.unwrap_or(settings.assetlinks),
            ..settings
        })
    }

    async fn refuse_blocked(&self, page: &Destination) -> Result<()> {
        self.blocklists.loaded().await?;
        let findings = self.blocklists.findings_for([page]);
        findings.first().map_or(Ok(()), |finding| Err(Error::Unsafe(finding.reason())))
    }

    /// A workspace that was deleted after it was listed may stay listed.
    async fn existing_workspaces(
        &self,
        mut ids: Vec<OwnerId>,
        old: &DomainSettings,
    ) -> Result<Vec<OwnerId>> {
        ids.sort();
        ids.dedup();
        if ids.len() > MAX_WORKSPACES_PER_DOMAIN {
            let limit =
                format!("A domain can be reserved for {MAX_WORKSPACES_PER_DOMAIN} workspaces.");
            return Err(InvalidValue(limit).into());
        }
        for &id in
            ids.iter().filter(|id| !old.workspaces.iter().flatten().any(|listed| listed == *id))
        {
            if self.directory.workspace(id).await?.is_none()
                && self.directory.user(id.as_user()).await?.is_none()
            {
                return Err(InvalidValue(format!("There is no workspace with the id {id}.")).into());
            }
        }
        Ok(ids)
    }

    fn is_default(&self, domain: &Domain) -> bool {
        self.table.public_url.has_host(domain.as_stored())
    }
}
