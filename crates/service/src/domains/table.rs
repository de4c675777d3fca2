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
    /// Keyed by host. The default domain has the empty host.
    domains: RwLock<HashMap<Box<[u8]>, Arc<DomainSettings>>>,
    has_had_added_domains: AtomicBool,
    is_default_private: AtomicBool,
}

impl DomainTable {
    pub fn new(stored: Vec<DomainSettings>, public_url: PublicUrl) -> Result<Self, InvalidValue> {
        let table = Self {
            public_url,
            domains: RwLock::default(),
            has_had_added_domains: false.into(),
            is_default_private: false.into(),
        };
        for settings in [DomainSettings::default()].into_iter().chain(stored) {
            // One host cannot serve two sets of codes, so the links of one of them would be
            // unreachable.
            if table.public_url.has_host(settings.domain.as_stored()) {
                return Err(InvalidValue(format!(
                    "public_url is on {}, which was added as a domain with codes of its own; \
                     give it another host",
                    settings.domain
                )));
            }
            table.put(settings);
        }
        Ok(table)
    }

    pub fn at<'a>(&self, host: impl FnOnce() -> Option<&'a [u8]>) -> Option<Arc<DomainSettings>> {
        if !self.has_had_added_domains.load(Ordering::Acquire) {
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
            true => self.domains.read().get(&*name.to_ascii_lowercase()).cloned(),
            false => self.domains.read().get(name).cloned(),
        }
    }

    pub fn is_default_private(&self) -> bool {
        self.is_default_private.load(Ordering::Acquire)
    }

    pub fn get(&self, domain: &Domain) -> Option<Arc<DomainSettings>> {
        self.domains.read().get(domain.as_stored().as_bytes()).cloned()
    }

    pub fn has(&self, domain: &Domain) -> bool {
        self.get(domain).is_some()
    }

    /// Returns the key that a URL names, if the URL is a short link of this server.
    pub fn link_at(&self, address: &Destination) -> Option<LinkKey> {
        self.public_url.link_at(address, |domain| self.has(domain))
    }

    /// Also accepts a short URL without its scheme, because the dashboard displays them that way.
    pub fn pasted_link(&self, text: &str) -> Option<LinkKey> {
        let scheme = if self.public_url.is_https() { "https" } else { "http" };
        let link_at = |address: &str| self.link_at(&Destination::parse(address).ok()?);
        link_at(text).or_else(|| link_at(&format!("{scheme}://{text}")))
    }

    pub fn takes_links(&self, domain: &Domain) -> bool {
        domain.host().is_none() || self.get(domain).is_some_and(|settings| !settings.is_retired)
    }

    pub fn all(&self) -> Vec<Arc<DomainSettings>> {
        let mut domains: Vec<_> = self.domains.read().values().cloned().collect();
        domains.sort_by(|a, b| a.domain.cmp(&b.domain));
        domains
    }

    pub fn len(&self) -> usize {
        self.domains.read().len()
    }

    pub fn put(&self, settings: DomainSettings) {
        if settings.domain == Domain::DEFAULT {
            self.is_default_private.store(settings.is_private, Ordering::Release);
        }
        self.has_had_added_domains.fetch_or(settings.domain.host().is_some(), Ordering::Release);
        self.domains
            .write()
            .insert(settings.domain.as_stored().as_bytes().into(), Arc::new(settings));
    }

    pub fn replace_all(&self, stored: Vec<DomainSettings>) {
        let has_added_domains = stored.iter().any(|settings| settings.domain.host().is_some());
        self.has_had_added_domains.fetch_or(has_added_domains, Ordering::Release);
        let is_private = stored.iter().any(|it| it.domain == Domain::DEFAULT && it.is_private);
        self.is_default_private.store(is_private, Ordering::Release);
        let entry = |settings: DomainSettings| {
            (settings.domain.as_stored().as_bytes().into(), Arc::new(settings))
        };
        *self.domains.write() =
            [DomainSettings::default()].into_iter().chain(stored).map(entry).collect();
    }

    pub fn remove(&self, domain: &Domain) {
        self.domains.write().remove(domain.as_stored().as_bytes());
    }
}
