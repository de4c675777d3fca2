//! One connection: its limits, and an end that the client can make sense of.

use std::{convert::Infallible, time::Duration};

use axum::http::{HeaderValue, StatusCode, header::CONNECTION};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{self, AsyncWriteExt},
    net::TcpStream,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    App,
    client::Peer,
    page,
    page::Page,
    shortcut::{self, End},
    socket::Socket,
};

const LARGEST_HEAD: usize = 64 * 1024;
const LONGEST_LINGER: Duration = Duration::from_secs(2);
/// A proxy cannot repeat a POST that it sent on an idle connection just as that was closed. So at
/// a stop it is first told in the next answer, which a busy one gets within this.
const NOTICE_FOR_PROXIES: Duration = Duration::from_secs(1);

pub(crate) async fn serve(
    mut stream: TcpStream,
    peer: Peer,
    app: &App,
    stopping: CancellationToken,
) {
    let mut socket = Socket::new(&mut stream, app.limits.client_timeout);
    if shortcut::serve(&mut socket, peer, app, &stopping).await == End::Closed {
        return;
    }
    let service = service_fn(|request| async {
        let mut answer = app.answer(request, peer).await;
        if stopping.is_cancelled() {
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
        .max_header_size(LARGEST_HEAD)
        .half_close(true)
        .writev(false)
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
    let refusal: Option<&Page> = match withheld {
        Some(StatusCode::BAD_REQUEST) => Some(&page::MALFORMED),
        Some(_) => Some(&page::HEAD_TOO_LARGE),
        None if timed_out && !read_buf.is_empty() => Some(&page::TOO_SLOW),
        // An idle connection is closed in silence, or a client would take that for its next answer.
        None if timed_out => return,
        None => None,
    };
    stopping.run_until_cancelled(close(stream, refusal)).await;
}

pub(crate) async fn turn_away(stream: TcpStream) {
    close(stream, Some(&page::BUSY)).await;
}

/// Reads on for a moment, since closing with input unread resets the connection, and the client
/// then loses the answer that told it what was wrong.
async fn close(mut stream: TcpStream, refusal: Option<&Page>) {
    let linger = async {
        if let Some(page) = refusal {
            stream.write_all(&page.last_on_connection()).await?;
        }
        stream.shutdown().await?;
        io::copy(&mut stream, &mut io::sink()).await
    };
    let _ = timeout(LONGEST_LINGER, linger).await;
}
