//! Open-loop load: requests go out at a fixed rate, and each is timed from when it was due. wrk
//! sends less when the server is slow, which hides stalls (coordinated omission).

use std::{
    collections::VecDeque,
    io::{ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use fastrand::Rng;

use super::wrk::{BROWSER_HEADERS, by_popularity};
use crate::{
    audience::Audience,
    hopwell::Link,
    process::{BOTH_CORES, LOAD_CORE, stay_on},
    sample::KEY,
    visitor::whole_reply,
};

const REQUESTS_IN_SEQUENCE: usize = 1_000_000;
const REQUESTS_PER_CREATE: usize = 100;
/// Redirects and creates each have this many, because a browser and a program share no connection.
const CONNECTIONS: usize = 256;
const MAX_WAIT: Duration = Duration::from_secs(30);

pub struct OpenLoop {
    requests: Vec<String>,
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

    pub fn run(&self, server: SocketAddr, rate: f64, seconds: u64) -> Result<Latency> {
        stay_on(LOAD_CORE)?;
        let count = (rate * seconds as f64) as usize;
        let sent = self.send(server, rate, count);
        stay_on(BOTH_CORES)?;
        let mut times = sent?;
        times.sort_unstable();
        let percentile = |n: usize| times[times.len() * n / 100].as_secs_f64() * 1e3;
        let creates = (count - times.len()) as u64;
        Ok(Latency { median_ms: percentile(50), p99_ms: percentile(99), creates })
    }

    /// It spins, because a timer would send a whole millisecond's requests at once.
    fn send(&self, server: SocketAddr, rate: f64, count: usize) -> Result<Vec<Duration>> {
        // The connections take turns, so that none is closed for being idle.
        let mut pools = [connect(server)?, connect(server)?];
        let (mut under_way, mut times) = (VecDeque::new(), Vec::with_capacity(count));
        let (began, mut number, mut buffer) = (Instant::now(), 0, [0; 4_096]);
        while number < count || !under_way.is_empty() {
            let due_at = began + Duration::from_secs_f64(number as f64 / rate);
            let is_create = is_create(number);
            if number < count
                && Instant::now() >= due_at
                && let Some(mut stream) = pools[usize::from(is_create)].pop_front()
            {
                stream.write_all(self.requests[number % self.requests.len()].as_bytes())?;
                under_way.push_back(Exchange { stream, due_at, is_create, input: Vec::new() });
                number += 1;
            }
            let Some(mut exchange) = under_way.pop_front() else { continue };
            if exchange.has_reply(&mut buffer)? {
                times.extend((!exchange.is_create).then(|| exchange.due_at.elapsed()));
                pools[usize::from(exchange.is_create)].push_back(exchange.stream);
            } else {
                under_way.push_back(exchange);
            }
        }
        Ok(times)
    }
}

fn is_create(number: usize) -> bool {
    number.is_multiple_of(REQUESTS_PER_CREATE)
}

fn connect(server: SocketAddr) -> Result<VecDeque<TcpStream>> {
    let open = |_| {
        let stream = TcpStream::connect(server)?;
        stream.set_nonblocking(true)?;
        Ok(stream)
    };
    (0..CONNECTIONS).map(open).collect()
}

struct Exchange {
    stream: TcpStream,
    due_at: Instant,
    is_create: bool,
    input: Vec<u8>,
}

impl Exchange {
    fn has_reply(&mut self, buffer: &mut [u8]) -> Result<bool> {
        match self.stream.read(buffer) {
            Ok(0) => bail!("the server closed a connection"),
            Ok(length) => self.input.extend_from_slice(&buffer[..length]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                ensure!(self.due_at.elapsed() < MAX_WAIT, "the server does not answer");
                return Ok(false);
            }
            Err(error) => return Err(error.into()),
        }
        let Some(reply) = whole_reply(&self.input)? else { return Ok(false) };
        ensure!(self.is_create || reply.status == 302, "a redirect got {}", reply.status);
        Ok(true)
    }
}
