//! Clients that repeat one kind of request, from loopback addresses of their own.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    sync::{
        Arc, LazyLock, Mutex, PoisonError,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use hopwell_load::read_reply;
use tokio::{
    io::AsyncWriteExt,
    net::TcpSocket,
    runtime::{Builder, Runtime},
    sync::Semaphore,
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};

/// Leaves file descriptors for the ordinary load, which shares this process.
static SOCKETS: Semaphore = Semaphore::const_new(17_000);

/// Floods get their own runtime, so that they do not add to the latency of the ordinary load.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread")
});

/// Where a request comes from, and its text.
pub type Request = (Ipv4Addr, Arc<str>);

pub struct Flood {
    pub name: String,
    statuses: Arc<Mutex<BTreeMap<u16, usize>>>,
    _clients: JoinSet<()>,
}

impl Flood {
    /// The clients begin evenly over the first `pause`. Each waits for an answer or a close, rests
    /// for `pause`, and connects again. `request` gets the number of requests before it.
    pub fn start(
        name: &str,
        target: SocketAddr,
        clients: u32,
        pause: Duration,
        request: impl Fn(u32) -> Request + Send + Sync + 'static,
    ) -> Self {
        let statuses = Arc::<Mutex<BTreeMap<_, _>>>::default();
        let (shared, began) = (Arc::new((request, AtomicU32::new(0))), Instant::now());
        let (mut tasks, _entered) = (JoinSet::new(), RUNTIME.enter());
        for client in 0..clients {
            let (shared, statuses) = (shared.clone(), statuses.clone());
            tasks.spawn(async move {
                sleep_until(began + pause * client / clients).await;
                loop {
                    let socket = SOCKETS.acquire().await;
                    let (from, text) = shared.0(shared.1.fetch_add(1, Relaxed));
                    let status = send(from, target, &text).await.unwrap_or(0);
                    drop(socket);
                    *statuses
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .entry(status)
                        .or_default() += 1;
                    sleep(pause).await;
                }
            });
        }
        Self { name: format!("{clients} {name}"), statuses, _clients: tasks }
    }

    /// Disconnects the clients. Returns how many requests got each status, with 0 for no response.
    pub fn stop(self) -> (String, BTreeMap<u16, usize>) {
        let statuses = self.statuses.lock().unwrap_or_else(PoisonError::into_inner).clone();
        (self.name, statuses)
    }
}

/// Sends a request on a new connection, and returns the response's status.
pub async fn send(from: Ipv4Addr, target: SocketAddr, request: &str) -> std::io::Result<u16> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((from, 0).into())?;
    let mut stream = socket.connect(target).await?;
    let _refused_early = stream.write_all(request.as_bytes()).await;
    Ok(read_reply(&mut stream).await?.status)
}
