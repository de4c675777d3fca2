//! Requests to nginx.

use std::{
    fs,
    time::{Duration, Instant},
};

use hopwell_testkit::Nginx;
use reqwest::{Certificate, Client, Method, RequestBuilder, Response, redirect};

/// The visitor's address. It differs from those of nginx and the nodes, so tests can search for it.
pub const ADDRESS: &str = "127.0.0.77";

pub struct Visitor {
    client: Client,
    base: String,
}

impl Visitor {
    pub fn of(nginx: &Nginx) -> Self {
        Self::new(nginx, format!("http://{}", nginx.http()))
    }

    pub fn over_tls(nginx: &Nginx) -> Self {
        Self::new(nginx, format!("https://{}", nginx.https()))
    }

    fn new(nginx: &Nginx, base: String) -> Self {
        let certificate = Certificate::from_pem(&fs::read(nginx.certificate()).unwrap()).unwrap();
        let client = Client::builder()
            .http1_only()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .timeout(Duration::from_secs(60))
            .local_address(Some(ADDRESS.parse().unwrap()))
            .tls_certs_only([certificate]);
        Self { client: client.build().unwrap(), base }
    }

    pub fn at(&self, host: &str, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.base)).header("host", host)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.at("sho.rt", method, path)
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    /// Repeats a request until it hits the cache. nginx stores a copy only after it has responded.
    pub async fn until_hit(&self, host: &str, path: &str) {
        eventually(async || is_hit(self.at(host, Method::GET, path)).await).await;
    }
}

pub async fn send(request: RequestBuilder) -> Response {
    request.send().await.unwrap()
}

pub async fn is_hit(request: RequestBuilder) -> bool {
    send(request).await.headers().get("x-cache-status").is_some_and(|status| status == "HIT")
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came to be");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
