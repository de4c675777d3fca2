//! One connection: its limits, and an end that the client can make sense of.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use axum::http::{HeaderValue, StatusCode, header::CONNECTION};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{self, AsyncWriteExt},
    net::TcpStream,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    App,
    admission::{ConnectionLimit, Slot},
    client::Peer,
    page,
    page::Page,
    shortcut::{self, End},
    socket::{MAX_HEAD, Socket},
};

/// hyper's two buffers, and the state of a request in the router.
const HYPER_BYTES: usize = 32 * 1024;
const MAX_LINGER: Duration = Duration::from_secs(2);
/// A proxy cannot repeat a POST that it sent on an idle connection just as that was closed. So at
/// a stop it is first told in the next answer, which a busy one gets within this.
const NOTICE_FOR_PROXIES: Duration = Duration::from_secs(1);
/// A client that has only closed its sending side looks as if it had left, so it gets this long.
const GRACE_AFTER_CLOSE: Duration = Duration::from_millis(500);

pub(crate) async fn serve(
    stream: &mut TcpStream,
    peer: Peer,
    slot: &Arc<Slot>,
    app: &App,
    stopping: CancellationToken,
) {
    let (reader, writer) = stream.split();
    let mut socket = Socket::new(reader, writer.as_ref(), slot, app.limits.client_timeout);
    if shortcut::serve(&mut socket, peer, app, &stopping).await == End::Closed {
        return;
    }
    let _charge = slot.charge(HYPER_BYTES);
    // Boxed, so that a connection that stays on the shortcut is small.
    let with_hyper = Box::pin(serve_with_hyper(socket, peer, slot, app, &stopping));
    if let Ending::Linger(refusal) = with_hyper.await {
        stopping.run_until_cancelled(close(stream, refusal)).await;
    }
}

enum Ending {
    Silent,
    Linger(Option<&'static Page>),
}

async fn serve_with_hyper(
    socket: Socket<'_>,
    peer: Peer,
    slot: &Arc<Slot>,
    app: &App,
    stopping: &CancellationToken,
) -> Ending {
    let stream = socket.stream();
    let service = service_fn(|request| async {
        let mut answer = app.answer(request, peer, slot, || client_left(stream)).await;
        if stopping.is_cancelled() || !slot.is_worth_keeping() {
            answer.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok::<_, Infallible>(answer)
    });
    let must_close = async {
        stopping.cancelled().await;
        if peer.is_trusted {
            sleep(NOTICE_FOR_PROXIES).await;
        }
    };
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(app.limits.client_timeout)
        .max_header_size(MAX_HEAD)
        .max_buf_size(MAX_HEAD)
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
    let withheld = io.into_inner().withheld;
    let timed_out = outcome.is_err_and(|error| error.is_timeout());
    match withheld {
        Some(StatusCode::BAD_REQUEST) => Ending::Linger(Some(&page::MALFORMED)),
        Some(_) => Ending::Linger(Some(&page::HEAD_TOO_LARGE)),
        None if timed_out && !read_buf.is_empty() => Ending::Linger(Some(&page::TOO_SLOW)),
        // An idle connection is closed in silence, or a client would take that for its next answer.
        None if timed_out => Ending::Silent,
        None => Ending::Linger(None),
    }
}

/// hyper does not watch a connection while it waits for an answer, since it allows a half-close.
async fn client_left(stream: &TcpStream) {
    match stream.peek(&mut [0]).await {
        Ok(0) => sleep(GRACE_AFTER_CLOSE).await,
        // The next request has arrived, and hides whatever follows it.
        Ok(_) => pending().await,
        Err(_) => {}
    }
}

pub(crate) async fn turn_away(stream: &mut TcpStream, limit: ConnectionLimit, places: &Semaphore) {
    let page: &Page = match limit {
        ConnectionLimit::PerAddress => &page::TOO_MANY_CONNECTIONS,
        ConnectionLimit::Total => &page::BUSY,
        ConnectionLimit::Memory => &page::OUT_OF_BUFFERS,
    };
    match places.try_acquire() {
        Ok(_place) => close(stream, Some(page)).await,
        Err(_) => _ = stream.try_write(&page.last_on_connection()),
    }
}

/// Reads on for a moment, since closing with input unread resets the connection, and the client
/// then loses the answer that told it what was wrong.
async fn close(stream: &mut TcpStream, refusal: Option<&Page>) {
    let linger = async {
        if let Some(page) = refusal {
            stream.write_all(&page.last_on_connection()).await?;
        }
        stream.shutdown().await?;
        io::copy(stream, &mut io::sink()).await
    };
    let _ = timeout(MAX_LINGER, linger).await;
}
