//! An HTTP client that costs less than the servers that it measures.

use std::{
    io::Result,
    net::SocketAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use hopwell_load::{Reply, read_reply};
use tokio::{io::AsyncWriteExt, net::TcpStream, sync::Semaphore};

/// This is shorter than the idle timeout of any server that is measured.
const MAX_IDLE: Duration = Duration::from_secs(5);

/// Connections to one server. A request that finds none idle opens another, up to a limit.
pub struct Visitor {
    address: SocketAddr,
    idle: Mutex<Vec<(TcpStream, Instant)>>,
    connections: Semaphore,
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
