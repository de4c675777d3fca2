//! One item of the setting `edge_purge`.

use std::{fmt, str::FromStr};

use hopwell_core::{InvalidValue, Rate};
use hopwell_server_url::{Address, Host, Tls};
use url::Url;

use crate::cdn::{Api, Cloudflare, Fastly};

/// The URL of an edge. `Display` and `Debug` leave out its token and options.
#[derive(Clone)]
pub struct EdgeUrl {
    redacted: String,
    pub(crate) kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Nginx { listener: Url, tls: Option<Tls> },
    Cloudflare(Account),
    Fastly(Account),
}

/// The credentials and settings for a CDN's API.
#[derive(Clone)]
pub(crate) struct Account {
    /// The API token, in printable ASCII.
    pub token: String,
    /// Cloudflare's zone id, or Fastly's service id.
    pub id: String,
    pub endpoint: Url,
    pub rate: Rate,
}

impl FromStr for EdgeUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let mut address: Address = text.parse()?;
        let ([host], "") = (&address.hosts[..], &*address.path) else {
            return Err(InvalidValue::new("give each edge a URL of its own, without a path"));
        };
        let host = host.clone();
        let kind = match &*address.scheme {
            "nginx+http" => nginx(&mut address, &host, "http")?,
            "nginx+https" => nginx(&mut address, &host, "https")?,
            "cloudflare" => Kind::Cloudflare(account::<Cloudflare>(&mut address, host)?),
            "fastly" => Kind::Fastly(account::<Fastly>(&mut address, host)?),
            _ => {
                return Err(InvalidValue::new(
                    "its scheme is nginx+http, nginx+https, cloudflare or fastly",
                ));
            }
        };
        Ok(Self { redacted: address.to_string(), kind })
    }
}

fn nginx(address: &mut Address, host: &Host, scheme: &str) -> Result<Kind, InvalidValue> {
    // The port is required, because the default ports are public and never accept purges.
    let is_complete = host.port.is_some() && address.user.is_none() && address.password.is_none();
    let listener = Url::parse(&format!("{scheme}://{host}")).ok().filter(|_| is_complete);
    let listener = listener.ok_or_else(|| {
        InvalidValue(format!("write nginx+{scheme}://HOST:PORT, with the port that takes purges"))
    })?;
    let tls = address.take_tls(scheme == "https")?;
    if let Some(tls) = &tls {
        if scheme == "http" {
            return Err(InvalidValue::new("TLS needs the scheme nginx+https"));
        }
        // Validate the certificate files now, if the URL names any.
        if tls.authorities.is_some() || tls.identity.is_some() {
            tls.client_config()?;
        }
    }
    address.no_other_options("tls_ca, tls_cert, tls_key")?;
    Ok(Kind::Nginx { listener, tls })
}

fn account<A: Api>(address: &mut Address, host: Host) -> Result<Account, InvalidValue> {
    let is_complete = address.password.is_none() && host.port.is_none() && A::is_id(&host.name);
    let token = (address.user.take())
        .filter(|token| is_complete && token.bytes().all(|byte| byte.is_ascii_graphic()))
        .ok_or_else(|| InvalidValue(format!("write {}", A::URL_FORM)))?;
    let endpoint = endpoint(address.take_option("endpoint").as_deref().unwrap_or(A::ENDPOINT))?;
    let rate = address.take_option("rate").map_or(Ok(A::RATE), |rate| rate.parse());
    let rate = rate.map_err(|error| InvalidValue(format!("for its option rate, {error}")))?;
    address.no_other_options("endpoint, rate")?;
    Ok(Account { token, id: host.name, endpoint, rate })
}

fn endpoint(text: &str) -> Result<Url, InvalidValue> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && (url.username(), url.password(), url.query()) == ("", None, None)
    };
    Url::parse(text).ok().filter(is_plain).ok_or_else(|| {
        InvalidValue::new("its endpoint is an http or https URL, without credentials or a query")
    })
}

impl fmt::Display for EdgeUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.redacted)
    }
}

impl fmt::Debug for EdgeUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests;
