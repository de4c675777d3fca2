//! A mock of Google's Safe Browsing v5 and Web Risk. It follows their API references and shares no
//! code with the clients, so that it does not repeat their mistakes.

mod hashes;
mod server;
mod uris;

use std::{net::SocketAddr, sync::Arc};

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tokio::{net::TcpListener, sync::watch, task::JoinHandle};
use url::Url;

/// Serves until it is dropped.
pub struct GoogleMock {
    address: SocketAddr,
    state: Arc<watch::Sender<State>>,
    server: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    listings: Vec<Listing>,
    cache_seconds: u32,
    now: Timestamp,
    down: bool,
    stalled: bool,
    quota: Option<usize>,
    next_answer: Option<(u16, Vec<u8>)>,
    requests: Vec<Url>,
}

struct Listing {
    /// `None` if only its hash is known.
    expression: Option<String>,
    hash: [u8; 32],
    threat_type: String,
    attributes: Vec<String>,
}

impl GoogleMock {
    pub const KEY: &str = "mock-key-of-google";

    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let state = State { cache_seconds: 300, now: crate::samples::time(0), ..State::default() };
        let state = Arc::new(watch::Sender::new(state));
        let address = listener.local_addr().unwrap();
        Self { address, server: tokio::spawn(server::serve(listener, state.clone())), state }
    }

    /// Returns the endpoint of both services.
    pub fn endpoint(&self) -> Url {
        format!("http://{}", self.address).parse().unwrap()
    }

    /// Lists an expression such as `bad.example/`, under one of Google's types such as `MALWARE`.
    pub fn list(&self, expression: &str, threat_type: &str) {
        self.list_with(expression, threat_type, &[]);
    }

    /// Only Safe Browsing has attributes. `FUTURE` is a type or attribute that no client knows.
    pub fn list_with(&self, expression: &str, threat_type: &str, attributes: &[&str]) {
        let listing = Listing::new(expression, threat_type, attributes);
        self.state.send_modify(|state| state.listings.push(listing));
    }

    /// Lists a hash that differs from that of the expression in its last bit alone.
    pub fn list_collision(&self, expression: &str, threat_type: &str) {
        let mut listing =
            Listing { expression: None, ..Listing::new(expression, threat_type, &[]) };
        listing.hash[31] ^= 1;
        self.state.send_modify(|state| state.listings.push(listing));
    }

    pub fn unlist(&self, expression: &str) {
        self.state.send_modify(|state| {
            state.listings.retain(|listing| listing.expression.as_deref() != Some(expression));
        });
    }

    /// Sets Safe Browsing's `cacheDuration`, and how far ahead Web Risk's `expireTime` is. The
    /// default is 300.
    pub fn set_cache_seconds(&self, seconds: u32) {
        self.state.send_modify(|state| state.cache_seconds = seconds);
    }

    /// Sets the time that `expireTime` counts from. The default is a `TestClock`'s start.
    pub fn set_now(&self, now: Timestamp) {
        self.state.send_modify(|state| state.now = now);
    }

    /// Requests get a 503.
    pub fn set_down(&self, down: bool) {
        self.state.send_modify(|state| state.down = down);
    }

    /// Answers 429 once this many requests have arrived in total.
    pub fn set_quota(&self, requests: Option<usize>) {
        self.state.send_modify(|state| state.quota = requests);
    }

    /// Requests hang until this is unset.
    pub fn set_stalled(&self, stalled: bool) {
        self.state.send_modify(|state| state.stalled = stalled);
    }

    /// Makes the next request get this response. A redirect leads back to the same address.
    pub fn answer_next(&self, status: u16, body: impl Into<Vec<u8>>) {
        self.state.send_modify(|state| state.next_answer = Some((status, body.into())));
    }

    /// Counts the requests that have arrived, answered or not.
    pub fn requests(&self) -> usize {
        self.state.borrow().requests.len()
    }

    /// Waits until `count` requests have arrived.
    pub async fn requested(&self, count: usize) {
        self.state.subscribe().wait_for(|state| state.requests.len() >= count).await.unwrap();
    }

    pub fn last_request(&self) -> Url {
        self.state.borrow().requests.last().unwrap().clone()
    }
}

impl Drop for GoogleMock {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Listing {
    fn new(expression: &str, threat_type: &str, attributes: &[&str]) -> Self {
        // A typo in a test should fail here, and not look like a clean verdict.
        assert!(expression.contains('/') && !expression.contains("://"), "not an expression");
        hashes::number(hashes::THREAT_TYPES, threat_type);
        Self {
            expression: Some(expression.to_owned()),
            hash: Sha256::digest(expression).into(),
            threat_type: threat_type.to_owned(),
            attributes: attributes.iter().map(|&name| name.to_owned()).collect(),
        }
    }
}
