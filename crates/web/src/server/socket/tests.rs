use std::convert::Infallible;

use axum::{
    body::Body,
    http::{Request, StatusCode},
    response::IntoResponse,
};
use futures_util::{FutureExt, stream};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, BufWriter, duplex};

use super::*;
use crate::server::admission::Connections;

const CHUNK: &str = "a chunk that is longer than the pipe";

/// Serves `input` over a narrow pipe with a buffer that only a flush empties, as TLS has. Returns
/// what the client received, and whether an answer is still owed.
async fn serve(input: &str) -> (String, bool) {
    let open = Connections::new(1, 0, Default::default()).open(None);
    let (mut client, server) = duplex(16);
    let mut socket = Socket::new(BufWriter::new(server), &open.slot, Duration::from_secs(60));
    socket.put_back(input.into());
    client.shutdown().await.unwrap();
    let exchange = socket.exchange.clone();
    let service = service_fn(|request: Request<_>| {
        let chunks = stream::iter([CHUNK; 100].map(Ok::<_, Infallible>));
        let response = match request.uri().path() {
            "/stream" => Body::from_stream(chunks).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        };
        exchange.track(async { response }).map(Ok::<_, Infallible>)
    });
    let serving = async {
        let mut connection =
            http1::Builder::new().half_close(true).serve_connection(TokioIo::new(socket), service);
        let _ = (&mut connection).await;
        connection.into_parts().io.into_inner().owes_answer
    };
    let mut received = String::new();
    let (owes_answer, _) = tokio::join!(serving, client.read_to_string(&mut received));
    (received, owes_answer)
}

fn statuses(received: &str) -> Vec<&str> {
    received.split("HTTP/1.1 ").skip(1).map(|response| &response[..3]).collect()
}

#[tokio::test]
async fn a_client_error_without_a_body_reaches_the_client() {
    let (received, owes_answer) = serve("GET / HTTP/1.1\r\n\r\nHEAD / HTTP/1.1\r\n\r\n").await;
    assert_eq!((statuses(&received), owes_answer), (vec!["404", "404"], false));
}

#[tokio::test]
async fn only_the_answer_to_a_malformed_request_is_discarded() {
    let requests =
        "GET /stream HTTP/1.1\r\n\r\nHEAD /stream HTTP/1.1\r\n\r\nnot HTTP at all\r\n\r\n";
    let (received, owes_answer) = serve(requests).await;
    assert_eq!((statuses(&received), owes_answer), (vec!["200", "200"], true));
    assert_eq!(received.matches(CHUNK).count(), 100);
    assert!(received.contains("\r\n0\r\n\r\nHTTP/1.1 200"), "{received}");
}
