//! The HTTP server of both mocks, and its injected faults.

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::{
    Method, Request, Response,
    body::{Bytes, Incoming},
    http::request::Parts,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinSet};

use super::{Cdn, State};

pub type Reply = Response<Full<Bytes>>;

pub struct Call {
    head: Parts,
    body: Bytes,
}

impl Call {
    pub fn is_post_to(&self, path: &str) -> bool {
        self.head.method == Method::POST && self.head.uri.path() == path
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// Returns the strings under this key, if the body is JSON and is declared as JSON.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        self.header("content-type").filter(|kind| kind.starts_with("application/json"))?;
        let body: Value = serde_json::from_slice(&self.body).ok()?;
        serde_json::from_value(body.get(key)?.clone()).ok()
    }
}

/// Both CDNs take up to 1,024 printable characters, without spaces.
pub fn is_tag(text: &str) -> bool {
    (1..=1_024).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic())
}

pub fn reply(status: u16, body: Value) -> Reply {
    let reply = Response::builder().status(status).header("content-type", "application/json");
    reply.body(body.to_string().into()).unwrap()
}

pub async fn serve(listener: TcpListener, cdn: &'static Cdn, state: Arc<Mutex<State>>) {
    // Dropping the `JoinSet` ends the connections together with this task.
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let state = state.clone();
        let service = service_fn(move |request| receive(cdn, state.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn receive(
    cdn: &Cdn,
    state: Arc<Mutex<State>>,
    request: Request<Incoming>,
) -> hyper::Result<Reply> {
    let (head, body) = request.into_parts();
    let call = Call { head, body: body.collect().await?.to_bytes() };
    let mut state = state.lock();
    state.requests += 1;
    Ok(match state.next_answer.take() {
        Some(prepared) => prepared,
        None if state.is_down => {
            Response::builder().status(503).body("<h1>The mock is down</h1>".into()).unwrap()
        }
        None => (cdn.answer)(&mut state, &call),
    })
}
