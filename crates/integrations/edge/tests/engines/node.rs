//! A stub node, which responds according to the path and records its requests.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use http_body_util::{BodyExt, Full};
use hyper::{
    Request, Response,
    body::{Bytes, Incoming},
    http::request::Parts,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    net::{TcpListener, TcpSocket},
    task::{JoinHandle, JoinSet},
};

pub struct Node {
    pub address: SocketAddr,
    state: Arc<State>,
    server: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    asked: Mutex<Vec<Parts>>,
    connections: AtomicUsize,
    body_bytes: AtomicUsize,
    hangs_up: AtomicBool,
}

impl Node {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, state) = (listener.local_addr().unwrap(), Arc::<State>::default());
        Self { address, server: tokio::spawn(serve(listener, state.clone())), state }
    }

    /// Returns a reserved port that refuses connections.
    pub fn dead() -> TcpSocket {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        socket
    }

    /// Makes the stub close the connection on each request, like a node that is just stopping.
    pub fn set_hanging_up(&self, hangs_up: bool) {
        self.state.hangs_up.store(hangs_up, SeqCst);
    }

    pub fn asked(&self) -> Vec<Parts> {
        self.state.asked.lock().clone()
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    pub fn body_bytes(&self) -> usize {
        self.state.body_bytes.load(SeqCst)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, state: Arc<State>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        state.connections.fetch_add(1, SeqCst);
        let state = state.clone();
        let service = service_fn(move |request| receive(state.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn receive(
    state: Arc<State>,
    request: Request<Incoming>,
) -> io::Result<Response<Full<Bytes>>> {
    let (head, mut body) = request.into_parts();
    state.asked.lock().push(head.clone());
    while let Some(Ok(frame)) = body.frame().await {
        state.body_bytes.fetch_add(frame.data_ref().map_or(0, Bytes::len), SeqCst);
    }
    if state.hangs_up.load(SeqCst) {
        return Err(io::ErrorKind::ConnectionAborted.into());
    }
    Ok(response(&head))
}

/// `/plain…` is cacheable. The request's `x-ttl` and `x-length` shape the answer.
fn response(head: &Parts) -> Response<Full<Bytes>> {
    let number = |name, default| -> usize {
        head.headers.get(name).map_or(default, |value| value.to_str().unwrap().parse().unwrap())
    };
    let (ttl, length) = (number("x-ttl", 3_600), number("x-length", 30));
    let redirect = Response::builder()
        .status(302)
        .header("location", format!("https://example.com/{}", "a".repeat(length - 20)));
    let response = match head.uri.path() {
        path if path.starts_with("/plain") => redirect
            .header("x-accel-expires", ttl)
            .header("cache-control", format!("public, no-cache, max-age=0, s-maxage={ttl}"))
            .header("cdn-cache-control", format!("max-age={ttl}"))
            .header("cache-tag", "link-1")
            .header("surrogate-key", "link-1"),
        "/permanent" => redirect.status(301).header("cache-control", "private, max-age=90"),
        "/untagged" => redirect.header("cache-control", "public, max-age=3600"),
        "/-/assets/1/app.css" => Response::builder().header("cache-control", "public, max-age=900"),
        "/unavailable" => Response::builder().status(503).header("cache-control", "no-store"),
        _ => redirect.header("cache-control", "no-store"),
    };
    response.body(Full::default()).unwrap()
}
