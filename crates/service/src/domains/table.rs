//! The domains in this node's memory, so that no redirect waits for the directory.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use hopwell_core::{Destination, Domain, DomainSettings, InvalidValue, LinkKey, PublicUrl};
use parking_lot::RwLock;

pub(crate) struct DomainTable {
    pub public_url: PublicUrl,
    /// By host, with the default domain under the empty one.
    sites: RwLock<HashMap<Box<[u8]>, Arc<DomainSettings>>>,
    has_had_others: AtomicBool,
}

impl DomainTable {
    pub fn new(stored: Vec<DomainSettings>, public_url: PublicUrl) -> Result<Self, InvalidValue> {
        let table = Self { public_url, sites: RwLock::default(), has_had_others: false.into() };
        for site in [DomainSettings::default()].into_iter().chain(stored) {
            // Either its printed links or the default domain's would be out of reach.
            if table.public_url.has_host(site.domain.as_stored()) {
                return Err(InvalidValue(format!(
                    "public_url is on {}, which was added as a domain with codes of its own; \
                     give it another host",
                    site.domain
                )));
            }
            table.put(site);
        }
        Ok(table)
    }

    pub fn at<'a>(&self, host: impl FnOnce() -> Option<&'a [u8]>) -> Option<Arc<DomainSettings>> {
        if !self.has_had_others.load(Ordering::Acquire) {
            return None;
        }
        let host = host()?;
        if !host.is_ascii() {
            return self.get(&Domain::parse(str::from_utf8(host).ok()?).ok()?);
        }
        let colon = host.iter().rposition(|byte| !byte.is_ascii_digit());
        let name = colon.filter(|&at| host[at] == b':').map_or(host, |at| &host[..at]);
        let name = Some(name.strip_suffix(b".").unwrap_or(name)).filter(|name| !name.is_empty())?;
        match name.iter().any(u8::is_ascii_uppercase) {
            true => self.sites.read().get(&*name.to_ascii_lowercase()).cloned(),
            false => self.sites.read().get(name).cloned(),
        }
    }

    pub fn get(&self, domain: &Domain) -> Option<Arc<DomainSettings>> {
        self.sites.read().get(domain.as_stored().as_bytes()).cloned()
    }

    pub fn has(&self, domain: &Domain) -> bool {
        self.get(domain).is_some()
    }

    /// Returns the key that a URL names, if the URL is a short link of this server.
    pub fn link_at(&self, address: &Destination) -> Option<LinkKey> {
        self.public_url.link_at(address, |domain| self.has(domain))
    }

    pub fn takes_links(&self, domain: &Domain) -> bool {
        domain.host().is_none() || self.get(domain).is_some_and(|site| !site.is_retired)
    }

    pub fn all(&self) -> Vec<Arc<DomainSettings>> {
        let mut sites: Vec<_> = self.sites.read().values().cloned().collect();
        sites.sort_by(|a, b| a.domain.cmp(&b.domain));
        sites
    }

    pub fn len(&self) -> usize {
        self.sites.read().len()
    }

    pub fn put(&self, site: DomainSettings) {
        self.has_had_others.fetch_or(site.domain.host().is_some(), Ordering::Release);
        self.sites.write().insert(site.domain.as_stored().as_bytes().into(), Arc::new(site));
    }

    pub fn replace_all(&self, stored: Vec<DomainSettings>) {
        let has_others = stored.iter().any(|site| site.domain.host().is_some());
        self.has_had_others.fetch_or(has_others, Ordering::Release);
        let entry =
            |site: DomainSettings| (site.domain.as_stored().as_bytes().into(), Arc::new(site));
        *self.sites.write() =
            [DomainSettings::default()].into_iter().chain(stored).map(entry).collect();
    }

    pub fn remove(&self, domain: &Domain) {
        self.sites.write().remove(domain.as_stored().as_bytes());
    }
}
