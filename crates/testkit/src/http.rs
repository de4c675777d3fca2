//! The accept loop that the mocks of HTTP services share.

use std::net::SocketAddr;

use http_body_util::{BodyExt, Full};
use hyper::{
    Request, Response,
    body::{Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, task::JoinSet};

pub type Reply = Response<Full<Bytes>>;

pub async fn serve<F>(
    listener: TcpListener,
    receive: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static,
) where
    F: Future<Output = hyper::Result<Reply>> + Send + 'static,
{
    // Dropping the `JoinSet` ends the connections together with this task.
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let service = service_fn(receive.clone());
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// Starts a server that answers each path with a status and a text, until the runtime ends.
pub async fn serve_text(
    answer: impl Fn(&str) -> (u16, String) + Clone + Send + 'static,
) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, move |request| {
        let (status, text) = answer(request.uri().path());
        async move {
            // A body that is left unread would end the connection.
            request.into_body().collect().await?;
            Ok(Response::builder().status(status).body(text.into()).unwrap())
        }
    }));
    address
}
