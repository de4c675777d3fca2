//! An HTTP client that costs less than the servers that it measures.

use std::{
    io::{Error, ErrorKind, Result},
    net::SocketAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::Semaphore,
};

/// This is shorter than the idle timeout of any server that is measured.
const MAX_IDLE: Duration = Duration::from_secs(5);

/// Connections to one server. A request that finds none idle opens another, up to a limit.
pub struct Visitor {
    address: SocketAddr,
    idle: Mutex<Vec<(TcpStream, Instant)>>,
    connections: Semaphore,
}

pub struct Reply {
    pub status: u16,
    pub location: String,
    is_last: bool,
}

impl Visitor {
    pub fn to(address: SocketAddr, most_connections: usize) -> Self {
        Self { address, idle: Mutex::default(), connections: Semaphore::new(most_connections) }
    }

    pub async fn visit(&self, code: &str) -> Result<Reply> {
        let agent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
        self.send(&format!("GET /{code} HTTP/1.1\r\nHost: sho.rt\r\nUser-Agent: {agent}\r\n\r\n"))
            .await
    }

    /// The response must have a `Content-Length`.
    pub async fn send(&self, request: &str) -> Result<Reply> {
        let _place = self.connections.acquire().await;
        let idle = self.idle().pop().filter(|(_, since)| since.elapsed() < MAX_IDLE);
        let mut stream = match idle {
            Some((stream, _)) => stream,
            None => TcpStream::connect(self.address).await?,
        };
        stream.write_all(request.as_bytes()).await?;
        let reply = read_reply(&mut stream).await?;
        if !reply.is_last {
            self.idle().push((stream, Instant::now()));
        }
        Ok(reply)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(TcpStream, Instant)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn read_reply(stream: &mut (impl AsyncRead + Unpin)) -> Result<Reply> {
    let mut input = Vec::with_capacity(2_048);
    loop {
        if stream.read_buf(&mut input).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if let Some(reply) = whole_reply(&input).map_err(Error::other)? {
            return Ok(reply);
        }
    }
}

pub fn whole_reply(input: &[u8]) -> std::result::Result<Option<Reply>, httparse::Error> {
    let mut lines = [httparse::EMPTY_HEADER; 24];
    let mut head = httparse::Response::new(&mut lines);
    let httparse::Status::Complete(head_length) = head.parse(input)? else { return Ok(None) };
    let header = |name: &str| {
        let line = head.headers.iter().find(|line| line.name.eq_ignore_ascii_case(name));
        String::from_utf8_lossy(line.map_or(&[], |line| line.value))
    };
    let is_whole = input.len() >= head_length + header("content-length").parse().unwrap_or(0);
    Ok(is_whole.then(|| Reply {
        status: head.code.unwrap_or_default(),
        location: header("location").into(),
        is_last: header("connection") == "close",
    }))
}
