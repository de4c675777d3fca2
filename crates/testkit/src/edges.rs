//! Mocks of the purge APIs of Cloudflare and Fastly, written from their API references.

mod cloudflare;
mod fastly;
mod server;

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use hopwell_core::Rate;
use hyper::Response;
use parking_lot::Mutex;
use server::{Call, Reply};
use tokio::{net::TcpListener, task::JoinHandle};

/// A mock that checks the token, the batch size and the rate as the CDN's lowest plan does. It
/// stops when dropped.
pub struct CdnMock {
    cdn: &'static Cdn,
    address: SocketAddr,
    state: Arc<Mutex<State>>,
    server: JoinHandle<()>,
}

struct Cdn {
    scheme: &'static str,
    id: &'static str,
    base_path: &'static str,
    rate: Rate,
    burst: u32,
    answer: fn(&mut State, &Call) -> Reply,
}

struct State {
    bucket: Bucket,
    batches: Vec<Vec<String>>,
    requests: usize,
    is_down: bool,
    next_answer: Option<Reply>,
}

impl CdnMock {
    pub const TOKEN: &str = "mock-Purge_t0ken";

    pub async fn cloudflare() -> Self {
        Self::start(&cloudflare::CDN).await
    }

    pub async fn fastly() -> Self {
        Self::start(&fastly::CDN).await
    }

    async fn start(cdn: &'static Cdn) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let state = Arc::new(Mutex::new(State {
            bucket: Bucket::full(cdn.rate, cdn.burst),
            batches: Vec::new(),
            requests: 0,
            is_down: false,
            next_answer: None,
        }));
        let address = listener.local_addr().unwrap();
        let server = tokio::spawn(server::serve(listener, cdn, state.clone()));
        Self { cdn, address, state, server }
    }

    /// Returns the URL for the setting `edge_purge`. More options can follow an `&`.
    pub fn url(&self) -> String {
        let Cdn { scheme, id, base_path, .. } = self.cdn;
        format!("{scheme}://{}@{id}?endpoint=http://{}{base_path}", Self::TOKEN, self.address)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the tags of each successful hard purge, in order.
    pub fn batches(&self) -> Vec<Vec<String>> {
        self.state.lock().batches.clone()
    }

    /// Returns the tags of all batches as one list.
    pub fn purged(&self) -> Vec<String> {
        self.batches().concat()
    }

    /// Counts all requests, including refused ones.
    pub fn requests(&self) -> usize {
        self.state.lock().requests
    }

    /// Sets the rate limit and refills the bucket. It counts calls for Cloudflare, and keys for
    /// Fastly.
    pub fn limit(&self, rate: Rate, burst: u32) {
        self.state.lock().bucket = Bucket::full(rate, burst);
    }

    /// While it is down, every call gets a 503.
    pub fn set_down(&self, is_down: bool) {
        self.state.lock().is_down = is_down;
    }

    /// Makes the next call get this response, and purge nothing.
    pub fn answer_next(&self, status: u16, headers: &[(&str, &str)], body: &str) {
        let reply = Response::builder().status(status);
        let reply = headers.iter().fold(reply, |reply, (name, value)| reply.header(*name, *value));
        self.state.lock().next_answer = Some(reply.body(body.to_owned().into()).unwrap());
    }
}

impl Drop for CdnMock {
    fn drop(&mut self) {
        self.server.abort();
    }
}

struct Bucket {
    per_second: f64,
    size: f64,
    tokens: f64,
    counted_at: Instant,
}

impl Bucket {
    fn full(rate: Rate, size: u32) -> Self {
        let (per_second, size) = (rate.per_token().as_secs_f64().recip(), size.into());
        Self { per_second, size, tokens: size, counted_at: Instant::now() }
    }

    /// Takes tokens, or fails with the time until they are available, in whole seconds.
    fn take(&mut self, wanted: usize) -> Result<(), Duration> {
        let (now, wanted) = (Instant::now(), wanted as f64);
        let gained = (now - self.counted_at).as_secs_f64() * self.per_second;
        (self.tokens, self.counted_at) = (self.size.min(self.tokens + gained), now);
        if self.tokens < wanted {
            return Err(Duration::from_secs_f64(((wanted - self.tokens) / self.per_second).ceil()));
        }
        self.tokens -= wanted;
        Ok(())
    }
}
