//! Short domains.

use std::{fmt, sync::Arc};

use url::{Host, Url};

use crate::{AppFileText, Brand, Destination, InvalidValue, OwnerId, text};

/// A host in lower-case ASCII. The default domain has no name, so that `public_url` can change.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Domain(Option<Arc<str>>);

/// A domain that an administrator has added or set up.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DomainSettings {
    pub domain: Domain,
    /// Where `/` leads.
    pub home: Option<Destination>,
    /// Where an unknown code leads.
    pub not_found: Option<Destination>,
    /// Where an expired or used-up link leads, unless it has a fallback of its own.
    pub gone: Option<Destination>,
    pub brand: Brand,
    /// A retired domain keeps its links, so that no code is issued again if the domain is added
    /// back.
    pub is_retired: bool,
    /// The only workspaces that may create links on the domain. `None` allows all.
    pub workspaces: Option<Vec<OwnerId>>,
    /// Its links answer only signed-in users.
    pub is_private: bool,
    pub apple_app_site_association: Option<AppFileText>,
    pub assetlinks: Option<AppFileText>,
}

impl DomainSettings {
    /// Whether links may be created for this owner. `None` stands for anonymous links.
    pub fn is_open_to(&self, owner: Option<OwnerId>) -> bool {
        let is_listed = |only: &Vec<_>| owner.is_some_and(|owner| only.contains(&owner));
        self.workspaces.as_ref().is_none_or(is_listed) && (owner.is_some() || !self.is_private)
    }
}

impl Domain {
    pub const DEFAULT: Self = Self(None);

    /// Reads a host in any spelling: with capitals, a port, a trailing dot, letters of any script,
    /// or as the address of its front page.
    pub fn parse(typed: &str) -> Result<Self, InvalidValue> {
        let typed = text::trim(typed);
        let bare = typed.split_once("://").map_or(typed, |(_, rest)| rest);
        let url = Url::parse(&format!("http://{bare}")).ok().filter(|url| {
            url.path() == "/" && url.query().or(url.fragment()).is_none() && !bare.contains('@')
        });
        // A URL's parser reads any number as an IPv4 address, such as `123` as 0.0.0.123.
        let url = url.filter(|url| match url.host() {
            Some(Host::Ipv4(address)) => bare.starts_with(&address.to_string()),
            _ => true,
        });
        url.as_ref().and_then(Self::of).ok_or_else(|| {
            InvalidValue::new("A domain is a host name with no path, such as go.example.com.")
        })
    }

    pub(crate) fn of(url: &Url) -> Option<Self> {
        let host = url.host_str()?;
        let host = host.strip_suffix('.').unwrap_or(host);
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let is_name = host.len() <= 253 && host.split('.').all(is_label);
        (is_name || matches!(url.host(), Some(Host::Ipv6(_)))).then(|| Self::from_stored(host))
    }

    pub fn from_stored(host: &str) -> Self {
        Self((!host.is_empty()).then(|| host.into()))
    }

    pub fn as_stored(&self) -> &str {
        self.host().unwrap_or_default()
    }

    pub fn host(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// Returns the host in Unicode instead of punycode.
    pub fn readable(&self) -> String {
        idna::domain_to_unicode(self.as_stored()).0
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_stored())
    }
}

#[cfg(test)]
mod tests;
