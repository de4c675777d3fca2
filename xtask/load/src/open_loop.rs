//! Open-loop load: requests go out at a fixed rate, and each is timed from when it was due. wrk
//! sends less when the server is slow, which hides stalls (coordinated omission).

use std::{
    collections::VecDeque,
    io::{ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use clap::Args;
use hopwell_load::whole_reply;

use crate::requests::Requests;

const REQUESTS_PER_CREATE: usize = 100;
/// Redirects and creates each have this many, because a browser and a program share no connection.
const CONNECTIONS: usize = 256;
const MAX_WAIT: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Options {
    server: SocketAddr,
    /// Requests a second
    #[arg(long)]
    rate: f64,
    #[arg(long)]
    seconds: f64,
    /// The API key for creates
    #[arg(long)]
    key: String,
}

pub fn run(options: &Options) -> Result<()> {
    let count = (options.rate * options.seconds) as usize;
    let mut times = send(options, count)?;
    times.sort_unstable();
    let percentile = |n: usize| times[times.len() * n / 100].as_secs_f64() * 1e3;
    println!("{} {} {}", percentile(50), percentile(99), count - times.len());
    Ok(())
}

/// Returns the latencies of the redirects. It spins, because a timer would send a whole
/// millisecond's requests at once.
fn send(Options { server, rate, key, .. }: &Options, count: usize) -> Result<Vec<Duration>> {
    let requests = Requests::read()?;
    let body = r#"{"long_url": "https://www.example.com/articles/a-typical-title?x=1"}"#;
    let create = format!(
        "POST /api/v1/shorten HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    // The connections take turns, so that none is closed for being idle.
    let mut pools = [connect(*server)?, connect(*server)?];
    // The memory is touched beforehand, so that no page fault counts against a server.
    let (mut under_way, mut times) = (VecDeque::new(), vec![Duration::MAX; count]);
    times.clear();
    let (began, mut number, mut buffer) = (Instant::now(), 0, [0; 4_096]);
    while number < count || !under_way.is_empty() {
        let due_at = began + Duration::from_secs_f64(number as f64 / rate);
        let is_create = number.is_multiple_of(REQUESTS_PER_CREATE);
        if number < count
            && Instant::now() >= due_at
            && let Some(mut stream) = pools[usize::from(is_create)].pop_front()
        {
            let request = if is_create { create.clone() } else { requests.as_http_1(number) };
            stream.write_all(request.as_bytes())?;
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
