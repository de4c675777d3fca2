//! Serves HTTP/1 on a connection: by the shortcut for as long as possible, and then by hyper.

use std::{convert::Infallible, time::Duration};

use axum::{
    body::Body,
    http::{HeaderValue, Request, header::CONNECTION},
};
use futures_util::FutureExt;
use hyper::{body::Incoming, server::conn::http1 as hyper_http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncWriteExt, Interest},
    net::TcpStream,
    time::sleep,
};

use super::{
    connection::{Connection, close},
    shortcut::{self, End},
    socket::{MAX_HEAD_BYTES, Socket, Transport},
};
use crate::page::{self, Page};

/// The memory of hyper's two buffers, and of a request's state in the router.
const HYPER_BYTES: usize = 32 * 1024;
/// How long a trusted proxy's connection stays open at shutdown. A proxy cannot retry a POST that
/// it sent just as the connection closed, so a busy one first gets `Connection: close` in a
/// response.
const PROXY_SHUTDOWN_GRACE: Duration = Duration::from_secs(1);
/// A client that has only closed its sending side looks disconnected, so it gets this grace period.
const GRACE_AFTER_CLOSE: Duration = Duration::from_millis(500);

pub(super) async fn serve(mut stream: impl Transport + Unpin, connection: Connection<'_>) {
    let Connection { peer, slot, app, stopping, .. } = connection;
    let mut socket = Socket::new(&mut stream, slot, app.limits.client_timeout);
    match shortcut::serve(&mut socket, peer, app, stopping).await {
        End::Closed => return,
        End::Finished => {
            drop(socket);
            // A TLS client takes a connection that ends without a notice for a broken one.
            return drop(stream.shutdown().now_or_never());
        }
        End::HandedOver => {}
    }
    let _charge = slot.charge(HYPER_BYTES);
    // The future is boxed, so that a connection that stays on the shortcut takes little memory.
    match Box::pin(serve_with_hyper(socket, connection)).await {
        Ending::Linger(refusal) => _ = stopping.run_until_cancelled(close(stream, refusal)).await,
        Ending::Silent => _ = stream.shutdown().now_or_never(),
    }
}

enum Ending {
    Silent,
    Linger(Option<&'static Page>),
}

async fn serve_with_hyper(
    socket: Socket<'_, impl Transport>,
    Connection { tcp, peer, slot, app, stopping }: Connection<'_>,
) -> Ending {
    let exchange = socket.exchange.clone();
    let respond = |request: Request<Incoming>| async {
        let mut response =
            app.answer(request.map(Body::new), peer, slot, || client_left(tcp)).await;
        if stopping.is_cancelled() || !slot.is_worth_keeping() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    };
    let service = service_fn(|request| exchange.track(respond(request)).map(Ok::<_, Infallible>));
    let must_close = async {
        stopping.cancelled().await;
        if peer.is_trusted {
            sleep(PROXY_SHUTDOWN_GRACE).await;
        }
    };
    let mut connection = hyper_http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(app.limits.client_timeout)
        .max_header_size(MAX_HEAD_BYTES)
        .max_buf_size(MAX_HEAD_BYTES)
        .half_close(true)
        // Otherwise hyper copies each answer into a buffer that never shrinks.
        .writev(true)
        .serve_connection(TokioIo::new(socket), service);

    let outcome = tokio::select! {
        biased;
        outcome = &mut connection => outcome,
        () = must_close => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            (&mut connection).await
        }
    };

    let hyper_http1::Parts { io, read_buf, .. } = connection.into_parts();
    let owes_answer = io.into_inner().owes_answer;
    let Err(error) = outcome else { return Ending::Linger(None) };
    Ending::Linger(match owes_answer {
        true if error.is_parse_too_large() => Some(&page::HEAD_TOO_LARGE),
        true => Some(&page::MALFORMED),
        false if !error.is_timeout() => None,
        // An idle connection gets no 408, which a client would take for its next response.
        false if read_buf.is_empty() => return Ending::Silent,
        false => Some(&page::TOO_SLOW),
    })
}

/// Completes when the client disconnects. With half-close allowed, hyper does not notice that
/// itself.
async fn client_left(stream: &TcpStream) {
    // Unread input, such as TLS's closing notice, hides the end of the stream from `peek`.
    while stream.peek(&mut [0]).await.is_ok() {
        let is_closed = stream.ready(Interest::READABLE).await.map(|it| it.is_read_closed());
        sleep(GRACE_AFTER_CLOSE).await;
        if is_closed.unwrap_or(true) {
            return;
        }
    }
}
