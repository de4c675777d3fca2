//! Serves one connection, and closes it with an error page where the client needs one.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use axum::http::{HeaderValue, header::CONNECTION};
use futures_util::FutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{self, AsyncWriteExt},
    net::TcpStream,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    admission::{ConnectionLimit, Slot},
    client::Peer,
    shared_writer::SharedWriter,
    shortcut::{self, End},
    socket::{MAX_HEAD_BYTES, Socket, Transport},
};
use crate::{
    App,
    page::{self, Page},
};

/// The memory of hyper's two buffers, and of a request's state in the router.
const HYPER_BYTES: usize = 32 * 1024;
const MAX_LINGER: Duration = Duration::from_secs(2);
/// How long a trusted proxy's connection stays open at shutdown. A proxy cannot retry a POST that
/// it sent just as the connection closed, so a busy one first gets `Connection: close` in a
/// response.
const PROXY_SHUTDOWN_GRACE: Duration = Duration::from_secs(1);
/// A client that has only closed its sending side looks disconnected, so it gets this grace period.
const GRACE_AFTER_CLOSE: Duration = Duration::from_millis(500);

pub(crate) async fn serve(
    stream: &mut TcpStream,
    peer: Peer,
    slot: &Arc<Slot>,
    app: &App,
    stopping: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let (reader, writer) = stream.split();
    let tcp: &TcpStream = writer.as_ref();
    let mut socket =
        Socket::new(io::join(reader, SharedWriter(tcp)), slot, app.limits.client_timeout);
    if shortcut::serve(&mut socket, peer, app, &stopping).await == End::Closed {
        return;
    }
    let _charge = slot.charge(HYPER_BYTES);
    // The future is boxed, so that a connection that stays on the shortcut takes little memory.
    let with_hyper = Box::pin(serve_with_hyper(socket, tcp, peer, slot, app, &stopping));
    if let Ending::Linger(refusal) = with_hyper.await {
        stopping.run_until_cancelled(close(stream, refusal)).await;
    }
}

enum Ending {
    Silent,
    Linger(Option<&'static Page>),
}

async fn serve_with_hyper(
    socket: Socket<'_, impl Transport>,
    tcp: &TcpStream,
    peer: Peer,
    slot: &Arc<Slot>,
    app: &App,
    stopping: &CancellationToken,
) -> Ending {
    let exchange = socket.exchange.clone();
    let respond = |request| async {
        let mut response = app.answer(request, peer, slot, || client_left(tcp)).await;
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
    let mut connection = http1::Builder::new()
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

    let http1::Parts { io, read_buf, .. } = connection.into_parts();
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
    match stream.peek(&mut [0]).await {
        Ok(0) => sleep(GRACE_AFTER_CLOSE).await,
        // A pipelined request has arrived, and `peek` cannot see a disconnect behind it.
        Ok(_) => pending().await,
        Err(_) => {}
    }
}

pub(crate) async fn refuse(stream: &mut TcpStream, limit: ConnectionLimit, permits: &Semaphore) {
    let page: &Page = match limit {
        ConnectionLimit::PerAddress => &page::TOO_MANY_CONNECTIONS,
        ConnectionLimit::Total => &page::BUSY,
        ConnectionLimit::Memory => &page::OUT_OF_BUFFERS,
    };
    match permits.try_acquire() {
        Ok(_place) => close(stream, Some(page)).await,
        Err(_) => _ = stream.try_write(&page.closing_response()),
    }
}

/// Sends the page, and drains the input for a moment. Closing with unread input would reset the
/// connection, and the client would lose the response.
async fn close(stream: &mut TcpStream, refusal: Option<&Page>) {
    let linger = async {
        if let Some(page) = refusal {
            stream.write_all(&page.closing_response()).await?;
        }
        stream.shutdown().await?;
        io::copy(stream, &mut io::sink()).await
    };
    let _ = timeout(MAX_LINGER, linger).await;
}
