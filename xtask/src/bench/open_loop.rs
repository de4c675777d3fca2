//! Open-loop load: requests go out at a fixed rate, and each is timed from when it was due. wrk
//! sends less when the server is slow, which hides stalls (coordinated omission).

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fastrand::Rng;
use tokio::task::{JoinSet, yield_now};

use super::wrk::{BROWSER_HEADERS, by_popularity};
use crate::{
    audience::Audience,
    hopwell::Link,
    process::{BOTH_CORES, LOAD_CORE, stay_on},
    sample::KEY,
    visitor::Visitor,
};

const REQUESTS_IN_SEQUENCE: usize = 1_000_000;
const REQUESTS_PER_CREATE: usize = 100;
const MAX_CONNECTIONS: usize = 400;

pub struct OpenLoop {
    requests: Arc<[String]>,
}

/// The latencies of the redirects.
pub struct Latency {
    pub median_ms: f64,
    pub p99_ms: f64,
    pub creates: u64,
}

impl OpenLoop {
    pub fn new(links: &[Link], audience: &Audience) -> Self {
        let (links, random) = (by_popularity(links), &mut Rng::with_seed(2));
        let body = r#"{"long_url": "https://www.example.com/articles/a-typical-title?x=1"}"#;
        let request = |number| match is_create(number) {
            true => format!(
                "POST /api/v1/shorten HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n\
                 Content-Length: {}\r\n\r\n{body}",
                body.len()
            ),
            false => format!(
                "GET /{} HTTP/1.1\r\n{BROWSER_HEADERS}User-Agent: {}\r\nX-Forwarded-For: {}\r\n\
                 Referer: {}\r\n\r\n",
                links.draw(random).code,
                audience.agents.draw(random),
                audience.places.draw(random).some_address(random),
                audience.some_referrer(random),
            ),
        };
        Self { requests: (0..REQUESTS_IN_SEQUENCE).map(request).collect() }
    }

    pub async fn run(&self, server: SocketAddr, rate: f64, seconds: u64) -> Result<Latency> {
        stay_on(LOAD_CORE)?;
        let count = (rate * seconds as f64) as usize;
        let sent = tokio::spawn(send(self.requests.clone(), server, rate, count)).await;
        stay_on(BOTH_CORES)?;
        let mut times = sent??;
        times.sort_unstable();
        let percentile = |n: usize| times[times.len() * n / 100].as_secs_f64() * 1e3;
        let creates = (count - times.len()) as u64;
        Ok(Latency { median_ms: percentile(50), p99_ms: percentile(99), creates })
    }
}

fn is_create(number: usize) -> bool {
    number.is_multiple_of(REQUESTS_PER_CREATE)
}

async fn send(
    requests: Arc<[String]>,
    server: SocketAddr,
    rate: f64,
    count: usize,
) -> Result<Vec<Duration>> {
    // A browser and a program do not share a connection.
    let [visitors, programs] = [(); 2].map(|()| Arc::new(Visitor::to(server, MAX_CONNECTIONS)));
    let (mut under_way, mut times) = (JoinSet::new(), Vec::with_capacity(count));
    let began = Instant::now();
    for number in 0..count {
        let due_at = began + Duration::from_secs_f64(number as f64 / rate);
        // Spin, because a timer would send a whole millisecond's requests at once.
        while Instant::now() < due_at {
            yield_now().await;
        }
        let client = if is_create(number) { programs.clone() } else { visitors.clone() };
        let requests = requests.clone();
        under_way.spawn(async move {
            let status = client.send(&requests[number % requests.len()]).await?.status;
            ensure!(is_create(number) || status == 302, "a redirect got {status}");
            Ok((!is_create(number)).then(|| due_at.elapsed()))
        });
        while let Some(done) = under_way.try_join_next() {
            times.extend(done??);
        }
    }
    for done in under_way.join_all().await {
        times.extend(done?);
    }
    Ok(times)
}
