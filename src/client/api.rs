//! Calling the API, and explaining its failures.

use std::{
    fmt,
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use hopwell_core::{Code, Destination, Domain, KeySecret, PublicUrl};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, header, redirect};
use serde_json::Value;

use super::{args::Connection, tables};
use crate::output;

const TIMEOUT: Duration = Duration::from_secs(60);
const STREAM_TIMEOUT: Duration = Duration::from_secs(24 * 3_600);

pub struct Api {
    http: Client,
    server: PublicUrl,
    /// The key is optional, because a server may allow anonymous links.
    key: Option<KeySecret>,
    domain: Option<String>,
}

/// A problem document from the server.
#[derive(Debug)]
pub struct ApiProblem(pub Value);

impl Api {
    pub fn new(connection: &Connection) -> Result<Self> {
        let server: PublicUrl = connection.server.trim().parse().context("bad HOPWELL_SERVER")?;
        let key = connection.key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let key = key.map(str::parse).transpose().context("bad HOPWELL_KEY")?;
        // Following a redirect would turn a POST into a GET, which then seems to succeed.
        let mut http =
            Client::builder().http1_only().redirect(redirect::Policy::none()).timeout(TIMEOUT);
        if server.to_string().starts_with("http:") {
            // Plain http needs no root certificates, and a machine without any could not build a
            // client.
            http = http.tls_certs_only([]);
        }
        if server.has_host("localhost") {
            http = http.no_proxy();
        }
        Ok(Self { http: http.build()?, server, key, domain: connection.domain.clone() })
    }

    pub async fn get(&self, path: &str, query: &[(&str, Option<String>)]) -> Result<Value> {
        self.answer(self.request(Method::GET, path).query(query)).await
    }

    /// Copies a download to standard output.
    pub async fn print_file(
        &self,
        path: &str,
        query: &[(&str, Option<String>)],
        media_type: &str,
    ) -> Result<()> {
        let mut response =
            self.stream(self.request(Method::GET, path).query(query), media_type).await?;
        if io::stdout().is_terminal() {
            return Ok(output::lines_of(&response.bytes().await?)?);
        }
        while let Some(chunk) = response.chunk().await.context("the download broke off")? {
            io::stdout().write_all(&chunk)?;
        }
        Ok(())
    }

    /// Sends a request whose response is a stream of `media_type`, with a long timeout.
    pub async fn stream(&self, request: RequestBuilder, media_type: &str) -> Result<Response> {
        let response = self.response(request.timeout(STREAM_TIMEOUT)).await?;
        let kind = response.headers().get(header::CONTENT_TYPE);
        if kind.is_some_and(|kind| kind.as_bytes().starts_with(media_type.as_bytes())) {
            return Ok(response);
        }
        self.json(response).await?;
        bail!("{} did not answer with {media_type}", self.server)
    }

    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        self.answer(self.request(method, path).json(body)).await
    }

    pub async fn upload(&self, path: &str, file: Vec<u8>) -> Result<Value> {
        self.answer(self.request(Method::POST, path).body(file)).await
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        self.answer(self.request(Method::DELETE, path)).await.map(drop)
    }

    /// Returns the API path of the link with this code or short URL, followed by `rest`.
    pub async fn link_path(&self, link: &str, rest: &str) -> Result<String> {
        let path = |code: &Code| {
            format!("links/{}{rest}", utf8_percent_encode(code.as_str(), NON_ALPHANUMERIC))
        };
        if !link.contains("://") {
            return Ok(path(&Code::requested(link).context("that is not a short code")?));
        }
        // Short links may have a different base from the URL that the client calls.
        let domains = self.get("domains", &[]).await?;
        let base: PublicUrl = domains["default"]["base_url"].as_str().unwrap_or("").parse()?;
        let added = tables::list(&domains["domains"]);
        let is_added = |domain: &Domain| added.iter().any(|one| one["host"] == domain.as_stored());
        let key = base.link_at(&Destination::parse(link)?, is_added);
        let key = key.with_context(|| format!("this server's short links start with {base}/"))?;
        Ok(format!("{}?domain={}", path(&key.code), key.domain))
    }

    /// Builds a request. It adds `--domain` unless `path` has a query, which then names the domain.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}/api/v1/{path}", self.server);
        let domain = self.domain.as_ref().filter(|_| !path.contains('?'));
        let request = self.http.request(method, url).query(&[("domain", domain)]);
        match &self.key {
            Some(key) => request.bearer_auth(key.reveal()),
            None => request,
        }
    }

    pub async fn answer(&self, request: RequestBuilder) -> Result<Value> {
        self.json(self.response(request).await?).await
    }

    async fn response(&self, request: RequestBuilder) -> Result<Response> {
        let server = &self.server;
        let response = request.send().await.map_err(|error| {
            let cause = anyhow!(error).root_cause().to_string();
            anyhow!("cannot reach {server}: {cause}; is it running, and HOPWELL_SERVER right?")
        })?;
        if let Some(location) = response.headers().get(header::LOCATION) {
            bail!("{server} redirects to {location:?}; set HOPWELL_SERVER to the final address");
        }
        if self.key.is_none() && response.status() == StatusCode::UNAUTHORIZED {
            bail!("set HOPWELL_KEY to an API key; `hopwell admin issue-key` makes one");
        }
        Ok(response)
    }

    async fn json(&self, response: Response) -> Result<Value> {
        let (server, status) = (&self.server, response.status());
        match response.json::<Value>().await {
            _ if status == StatusCode::NO_CONTENT => Ok(Value::Null),
            Ok(answer) if status.is_success() && answer.is_object() => Ok(answer),
            Ok(problem) if problem["detail"].is_string() => Err(ApiProblem(problem).into()),
            _ => bail!("{server} answered {status}, but not as Hopwell's API does"),
        }
    }
}

impl fmt::Display for ApiProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0["detail"].as_str().unwrap_or_default())
    }
}

impl std::error::Error for ApiProblem {}
