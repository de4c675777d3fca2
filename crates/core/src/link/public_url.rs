//! The URL at which visitors reach this deployment.

use std::{borrow::Cow, fmt, str::FromStr};

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::{Code, Destination, Domain, InvalidValue, LinkKey, is_our_route};

/// The base of short links on the default domain. It may carry a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicUrl {
    url: Url,
    base: String,
    prefix: String,
}

impl PublicUrl {
    pub fn short_url(&self, key: &LinkKey) -> String {
        format!("{}/{}", self.base_of(&key.domain), key.code.in_path())
    }

    /// Returns a domain's base URL. A custom domain has the same scheme and port, and no path
    /// prefix.
    pub fn base_of(&self, domain: &Domain) -> Cow<'_, str> {
        let Some(host) = domain.host() else { return self.base.as_str().into() };
        let port = self.url.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{host}{port}", self.url.scheme()).into()
    }

    pub fn host_of<'a>(&'a self, domain: &'a Domain) -> &'a str {
        domain.host().or(self.url.host_str()).unwrap_or_default()
    }

    /// The path that everything is served under: empty, or with a leading and no trailing `/`.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Returns the path after the prefix and its `/`, or `None` for a path outside the prefix.
    pub fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        // Comparing with an empty string can take 90 ns, because its pointer leads nowhere.
        match if self.prefix.is_empty() { path } else { path.strip_prefix(self.prefix())? } {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Whether the URL works only on the server's own machine.
    pub fn is_local(&self) -> bool {
        site(&self.url) == "localhost"
    }

    /// Whether the host is `0.0.0.0` or `[::]`, which are addresses to listen on and not to connect
    /// to.
    pub fn is_unspecified(&self) -> bool {
        matches!(self.url.host_str(), Some("0.0.0.0" | "[::]"))
    }

    pub fn has_host(&self, host: &str) -> bool {
        Url::parse(&format!("http://{host}")).is_ok_and(|url| site(&url) == site(&self.url))
    }

    /// Returns the key that `destination` would request, if it is a short link of this server.
    /// `is_added` says whether a domain is one of the custom domains.
    pub fn link_at(
        &self,
        destination: &Destination,
        is_added: impl Fn(&Domain) -> bool,
    ) -> Option<LinkKey> {
        let (domain, path) = self.place_of(destination, is_added)?;
        Some(LinkKey { domain, code: Code::requested(&path).filter(|_| !is_our_route(&path))? })
    }

    /// Whether `destination` is the link `key` again, with `www.` added to its host or taken off.
    /// Both hosts usually reach the same server, or one redirects to the other.
    pub fn is_same_link_but_for_www(&self, key: &LinkKey, destination: &Destination) -> bool {
        let host = without_www(self.host_of(&key.domain));
        let is_same = || {
            let url = Url::parse(destination.as_str()).ok()?;
            let path = match key.domain.host() {
                Some(_) => url.path().strip_prefix('/')?,
                None => self.relative(url.path())?,
            };
            let code = Code::from_path(path.trim_end_matches('/'))?;
            let is_on_host = without_www(site(&url)) == host;
            Some(is_on_host && url.port() == self.url.port() && code.folded() == key.code.folded())
        };
        destination.as_str().contains(host) && is_same() == Some(true)
    }

    /// The domain and the decoded path under its base, if `destination` is on this server.
    pub fn place_of(
        &self,
        destination: &Destination,
        is_added: impl Fn(&Domain) -> bool,
    ) -> Option<(Domain, String)> {
        // The scheme is ignored, since a proxy sends http on to https.
        let url = Url::parse(destination.as_str()).ok().filter(|u| u.port() == self.url.port())?;
        let path = || percent_decode_str(url.path()).decode_utf8().ok();
        if site(&url) == site(&self.url) {
            return Some((Domain::DEFAULT, self.relative(&path()?)?.to_owned()));
        }
        Some((Domain::of(&url).filter(is_added)?, path()?.strip_prefix('/')?.to_owned()))
    }
}

fn without_www(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host)
}

/// Returns the host in a normal form: `localhost` for any loopback address, and no trailing dot.
fn site(url: &Url) -> &str {
    match url.host() {
        Some(Host::Ipv4(ip)) if ip.is_loopback() || ip.is_unspecified() => "localhost",
        Some(Host::Ipv6(ip)) if ip.is_loopback() || ip.is_unspecified() => "localhost",
        _ => url.host_str().unwrap_or_default().trim_end_matches('.'),
    }
}

impl FromStr for PublicUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| InvalidValue::new("give a full address, such as https://sho.rt"))?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || url.query().is_some() || url.fragment().is_some() {
            return Err(InvalidValue::new("it cannot have a user name, a query or a fragment"));
        }
        let prefix = url.path().trim_end_matches('/').to_owned();
        if !prefix.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.~".contains(c)) {
            return Err(InvalidValue::new("its path can have ASCII letters, digits and / - _ . ~"));
        }
        Ok(Self { base: url.as_str().trim_end_matches('/').to_owned(), prefix, url })
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base)
    }
}

#[cfg(test)]
mod tests;
