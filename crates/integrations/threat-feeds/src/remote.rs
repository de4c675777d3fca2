//! A feed behind a URL.

mod edition;

use std::{
    io::{self, Read},
    time::{Duration, Instant},
};

use hopwell_core::{
    Pattern,
    ports::{SourceError, ThreatFeed, ThreatFeedReading},
};
use hopwell_server_url::http::is_loopback;
use reqwest::{
    StatusCode,
    blocking::{Client, Response},
    header::{HeaderMap, LOCATION},
    redirect,
};
use url::Url;

use crate::{
    address::{Address, KEY_HEADER},
    content::{self, LIMITS},
    error::{BadFeed, BadSource, root_cause},
};

/// PhishTank throttles clients that do not say what they are.
const USER_AGENT: &str =
    concat!("Hopwell/", env!("CARGO_PKG_VERSION"), " (URL shortener; blocklist update)");
const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const TOTAL_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) struct RemoteFeed {
    source: String,
    name: String,
    address: Address,
}

impl RemoteFeed {
    pub fn new(source: &str) -> Result<Self, BadSource> {
        let address = Address::parse(source)?;
        Ok(Self { source: source.to_owned(), name: address.name(), address })
    }

    /// Follows redirects by hand, because reqwest would send the key on to any origin.
    fn get(&self, conditions: &HeaderMap) -> Result<Response, BadFeed> {
        let mut url = self.address.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(url.clone(), conditions.clone());
            let response = response.map_err(|error| BadFeed::Unreachable(root_cause(&error)))?;
            if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
                return Ok(response);
            }
            let location = response.headers().get(LOCATION);
            url = next_hop(&url, location.and_then(|to| str::from_utf8(to.as_bytes()).ok()))?;
        }
        Err(BadFeed::Redirect("too many times"))
    }

    fn send(&self, mut url: Url, mut headers: HeaderMap) -> reqwest::Result<Response> {
        let Address { url: first, key } = &self.address;
        if url.origin() == first.origin() {
            if let Some(key) = key {
                headers.insert(KEY_HEADER, key.clone());
            }
            // These fail only for a URL without a host.
            _ = url.set_username(first.username());
            _ = url.set_password(first.password());
        }
        client_for(&url)?.get(url).headers(headers).send()
    }
}

impl ThreatFeed for RemoteFeed {
    fn name(&self) -> &str {
        &self.name
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn is_local(&self) -> bool {
        false
    }

    fn read(
        &self,
        known: Option<&str>,
        found: &mut dyn FnMut(Pattern),
    ) -> Result<ThreatFeedReading, SourceError> {
        let deadline = Instant::now() + TOTAL_TIMEOUT;
        let conditions = known.map(edition::conditions).unwrap_or_default();
        let response = self.get(&conditions)?;
        match response.status() {
            StatusCode::OK => {
                let edition = edition::of(response.headers());
                let skipped = content::read(Download { response, deadline }, LIMITS, found)?;
                Ok(ThreatFeedReading::Read { edition, skipped })
            }
            StatusCode::NOT_MODIFIED if !conditions.is_empty() => Ok(ThreatFeedReading::Unchanged),
            status => Err(BadFeed::Status(status).into()),
        }
    }
}

fn next_hop(from: &Url, location: Option<&str>) -> Result<Url, BadFeed> {
    let to = location.and_then(|location| from.join(location).ok());
    let to = to.ok_or(BadFeed::Redirect("without a valid address"))?;
    match (from.scheme(), to.scheme()) {
        (_, "https") | ("http", "http") => Ok(to),
        (_, "http") => Err(BadFeed::Redirect("from https to http")),
        _ => Err(BadFeed::Redirect("to an address that is not http or https")),
    }
}

/// Builds a client for one request, because a blocking client must not be dropped inside a runtime.
fn client_for(url: &Url) -> reqwest::Result<Client> {
    let mut client = Client::builder()
        .http1_only()
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(READ_TIMEOUT);
    if is_loopback(url) {
        client = client.no_proxy();
        if url.scheme() == "http" {
            // Skip the system's root certificates, so that plain HTTP works on a machine that has
            // none.
            client = client.tls_certs_only([]);
        }
    }
    client.build()
}

/// The client's timeout starts again at each read, so a body that trickles needs a deadline.
struct Download<R> {
    response: R,
    deadline: Instant,
}

impl<R: Read> Read for Download<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() >= self.deadline {
            let cause = format!("it took more than {} minutes", TOTAL_TIMEOUT.as_secs() / 60);
            return Err(BadFeed::BrokeOff(cause).into());
        }
        self.response.read(buffer).map_err(|error| BadFeed::BrokeOff(root_cause(&error)).into())
    }
}

#[cfg(test)]
mod tests;
