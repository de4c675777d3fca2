//! A receiver of webhooks on loopback, which keeps what it gets.

use std::{collections::HashMap, sync::Arc};

use http_body_util::BodyExt;
use hyper::{Request, Response, body::Incoming};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{net::TcpListener, sync::watch};

use crate::http::{Reply, serve};

pub struct Receiver {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
    status: watch::Sender<Option<u16>>,
}

#[derive(Debug, Clone)]
pub struct Received {
    pub headers: HashMap<String, String>,
    pub body: String,
    pub json: Value,
}

impl Receiver {
    /// It answers 200 until it is told otherwise, and runs until the runtime ends.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let (received, status) = (Arc::<Mutex<Vec<_>>>::default(), watch::Sender::new(Some(200)));
        let (kept, statuses) = (received.clone(), status.clone());
        tokio::spawn(serve(listener, move |request| {
            receive(request, kept.clone(), statuses.subscribe())
        }));
        Self { url, received, status }
    }

    /// With `None`, each request waits until there is a status again.
    pub fn answer_with(&self, status: impl Into<Option<u16>>) {
        self.status.send_replace(status.into());
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().clone()
    }
}

async fn receive(
    request: Request<Incoming>,
    received: Arc<Mutex<Vec<Received>>>,
    mut statuses: watch::Receiver<Option<u16>>,
) -> hyper::Result<Reply> {
    let (head, body) = request.into_parts();
    let body = String::from_utf8(body.collect().await?.to_bytes().into()).unwrap();
    let headers =
        head.headers.iter().map(|(name, it)| (name.to_string(), it.to_str().unwrap().into()));
    let json = serde_json::from_str(&body).unwrap_or_default();
    // A test that sees the request and then changes the status must not change this answer.
    let status = *statuses.borrow();
    received.lock().push(Received { headers: headers.collect(), body, json });
    let status = match status {
        Some(status) => status,
        None => statuses.wait_for(Option::is_some).await.unwrap().unwrap(),
    };
    let reply = Response::builder().status(status).header("location", "/elsewhere");
    Ok(reply.body(format!("<b>\0{status}</b>").into()).unwrap())
}
