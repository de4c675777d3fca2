//! The HTTP client for addresses that users choose, which guards against server-side request
//! forgery (SSRF).
//!
//! This crate is internal: its interface may change in any release.

mod download;
mod policy;
mod resolver;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use hopwell_core::{
    Destination, InvalidValue,
    ports::{Answer, Download, FetchError, Outbound},
};
use hopwell_server_url::http::{USER_AGENT, client_for, root_cause};
use ipnet::IpNet;
use policy::Policy;
use reqwest::{Url, header};
pub use resolver::{LookUp, system_look_up};
use resolver::{Resolver, Unreachable};
use tokio::time::timeout;
use url::Host;

/// The Standard Webhooks specification recommends 15 to 30 seconds.
const TIMEOUT: Duration = Duration::from_secs(15);
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_ANSWER_BYTES: usize = 1_000;

pub struct Client {
    resolver: Arc<Resolver>,
    /// One for HTTP and one for HTTPS. They are built on first use, because most servers need neither.
    clients: [OnceLock<Result<reqwest::Client, String>>; 2],
}

impl Client {
    /// `allowed` has the private networks that may be reached.
    pub fn new(allowed: Vec<IpNet>, look_up: LookUp) -> Self {
        let resolver = Arc::new(Resolver::new(Policy(allowed), look_up));
        Self { resolver, clients: Default::default() }
    }

    /// Makes the checks that need no look-up. The resolver checks a name, each time it connects.
    fn parse(&self, url: &Destination) -> Result<Url, String> {
        let url = Url::parse(url.as_str()).map_err(|error| error.to_string())?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("The address cannot have a user name or a password.".into());
        }
        let address = match url.host() {
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => address.into(),
            _ => return Ok(url),
        };
        let is_allowed = self.resolver.policy.allows(address);
        if is_allowed { Ok(url) } else { Err(Unreachable::Refused.to_string()) }
    }

    fn client_for(&self, url: &Url) -> Result<&reqwest::Client, String> {
        let build = || {
            // A proxy would resolve the name itself, past the check.
            let builder = client_for(url).no_proxy().dns_resolver(self.resolver.clone());
            let builder = builder.user_agent(USER_AGENT);
            // Node.js closes an idle connection after five seconds.
            builder.pool_idle_timeout(Duration::from_secs(4)).build().map_err(root_cause)
        };
        let client = self.clients[usize::from(url.scheme() == "https")].get_or_init(build);
        client.as_ref().map_err(String::clone)
    }
}

#[async_trait]
impl Outbound for Client {
    async fn check(&self, url: &Destination) -> Result<(), InvalidValue> {
        let url = self.parse(url).map_err(InvalidValue)?;
        let Some(name) = url.domain() else { return Ok(()) };
        match timeout(CHECK_TIMEOUT, self.resolver.addresses_of(name)).await {
            Ok(Err(refusal @ Unreachable::Refused)) => Err(InvalidValue(refusal.to_string())),
            _ => Ok(()),
        }
    }

    async fn post(
        &self,
        url: &Destination,
        headers: Vec<(&'static str, String)>,
        body: String,
    ) -> Result<Answer, String> {
        let url = self.parse(url)?;
        let request = self.client_for(&url)?.post(url).timeout(TIMEOUT);
        let request = request.header(header::CONTENT_TYPE, "application/json").body(body);
        let request = headers.into_iter().fold(request, |it, (name, value)| it.header(name, value));
        let mut response = request.send().await.map_err(|error| match error.is_timeout() {
            true => format!("No answer came within {} seconds.", TIMEOUT.as_secs()),
            false => root_cause(error),
        })?;
        // The status has settled the matter, so a body that breaks off is no failure.
        let mut start = Vec::new();
        while start.len() < MAX_ANSWER_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            start.extend(chunk.iter().take(MAX_ANSWER_BYTES - start.len()));
        }
        Ok(Answer {
            status: response.status().as_u16(),
            retry_after: download::retry_after(&response),
            text: String::from_utf8_lossy(&start).into_owned(),
        })
    }

    async fn get(&self, url: &Destination, accept: &'static str) -> Result<Download, FetchError> {
        let url = self.parse(url).map_err(FetchError::Other)?;
        let request = self.client_for(&url).map_err(FetchError::Other)?.get(url);
        let request =
            request.header(header::ACCEPT, accept).header(header::ACCEPT_ENCODING, "identity");
        request.send().await.map(download::of).map_err(download::failure)
    }

    async fn resolves(&self, name: &str) -> bool {
        let found = timeout(CHECK_TIMEOUT, self.resolver.addresses_of(name)).await;
        matches!(found, Ok(Ok(_) | Err(Unreachable::Refused)))
    }
}
