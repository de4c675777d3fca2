//! Serves HTTP/2 on a connection. Each stream's memory is charged to the connection.

mod activity;
mod request_body;
mod response_body;

use std::{convert::Infallible, future::pending, pin::pin, sync::Arc};

use activity::Activity;
use axum::{
    body::{Body, HttpBody},
    http::{Method, Request, header::CONTENT_LENGTH},
    response::Response,
};
use hyper::{body::Incoming, rt::Executor, server::conn::http2::Builder, service::service_fn};
use hyper_util::rt::TokioIo;
use request_body::RequestBody;
use response_body::ResponseBody;
use tokio::sync::Semaphore;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    admission::Slot,
    client::Peer,
    connection::{Connection, MAX_LINGER, close},
    socket::{MAX_HEAD_BYTES, Transport},
};
use crate::{App, page};

/// The memory of the frame buffers and the header tables.
pub(super) const CONNECTION_BYTES: usize = 36 * 1024;
/// The memory of a request's state in the router, and of a small response.
const STREAM_BYTES: usize = 16 * 1024;
const BYTES_PER_HEADER: usize = 128;
/// RFC 9113 recommends no fewer, and browsers assume so many until they hear otherwise.
const MAX_STREAMS: u32 = 100;
/// How much of the requests' bodies can wait unread.
const WINDOW: u32 = 256 * 1024;

/// A connection's streams. It is hyper's executor, so that they all end with an eviction.
#[derive(Clone)]
struct Streams(Arc<Shared>);

struct Shared {
    app: Arc<App>,
    peer: Peer,
    slot: Arc<Slot>,
    activity: Arc<Activity>,
    /// A write outlives a stream that is reset, so the protocol's own limit does not bound them.
    handlers: Semaphore,
    tasks: TaskTracker,
    evicted: CancellationToken,
}

pub(super) async fn serve(
    mut stream: impl Transport + Unpin,
    Connection { peer, slot, app, stopping, .. }: Connection<'_>,
) {
    let streams = Streams(Arc::new(Shared {
        app: app.clone(),
        peer,
        slot: slot.clone(),
        activity: Activity::new(),
        handlers: Semaphore::new(MAX_STREAMS as usize),
        tasks: TaskTracker::new(),
        evicted: CancellationToken::new(),
    }));
    let Shared { activity, tasks, evicted, .. } = &*streams.0;
    let _held = (slot.charge(CONNECTION_BYTES), evicted.drop_guard_ref());
    let must_linger = {
        let for_requests = streams.clone();
        let service = service_fn(move |request| for_requests.clone().answer(request));
        let mut connection = pin!(
            Builder::new(streams.clone())
                .max_concurrent_streams(MAX_STREAMS)
                .max_header_list_size(MAX_HEAD_BYTES as u32)
                .initial_connection_window_size(WINDOW)
                .initial_stream_window_size(WINDOW)
                .max_send_buf_size(4 * response_body::MAX_PIECE)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        let must_close =
            stopping.run_until_cancelled(activity.until_idle(app.limits.client_timeout));
        let is_open = tokio::select! {
            biased;
            _ = &mut connection => false,
            _ = must_close => true,
        };
        is_open && {
            connection.as_mut().graceful_shutdown();
            activity.note();
            // A download that is only slow gets its usual time.
            let patience = if tasks.is_empty() { MAX_LINGER } else { app.limits.client_timeout };
            tokio::select! {
                outcome = connection => outcome.is_ok(),
                () = activity.until_idle(patience) => false,
            }
        }
    };
    if must_linger {
        close(stream, None).await;
    }
    tasks.close();
    tasks.wait().await;
}

impl Streams {
    async fn answer(
        self,
        request: Request<Incoming>,
    ) -> Result<Response<ResponseBody>, Infallible> {
        let Shared { slot, activity, .. } = &*self.0;
        let (charge, method) =
            (Arc::new(slot.charge(bytes_of(&request))), request.method().clone());
        let request = request.map(|body| match body.is_end_stream() {
            true => Body::empty(),
            false => Body::new(RequestBody::new(body, self.clone(), charge.clone())),
        });
        let handler = {
            let (this, held) = (self.clone(), (charge.clone(), activity.busy()));
            async move {
                let _held = held;
                this.handle(request).await
            }
        };
        // hyper drops this future when the client resets the stream, but a write must run to its end.
        let mut response = match method {
            Method::GET | Method::HEAD => handler.await,
            _ => {
                let task = self.0.evicted.clone().run_until_cancelled_owned(handler);
                let finished = self.0.tasks.spawn(task).await;
                finished.ok().flatten().unwrap_or_else(|| page::UNAVAILABLE.response())
            }
        };
        slot.note_write();
        // Over HTTP/2, hyper would send the body even in answer to `HEAD`.
        if method == Method::HEAD {
            let length = std::mem::take(response.body_mut()).size_hint().exact();
            if let Some(length @ 1..) = length {
                response.headers_mut().insert(CONTENT_LENGTH, length.into());
            }
        }
        Ok(response.map(|body| ResponseBody::new(body, charge, activity.clone())))
    }

    async fn handle(&self, request: Request<Body>) -> Response<Body> {
        let Shared { app, peer, slot, handlers, .. } = &*self.0;
        // An evicted connection stays open while it has work, so it must not get more.
        match handlers.try_acquire().ok().filter(|_| !slot.is_evicted()) {
            Some(_permit) => app.answer(request, *peer, slot, pending).await,
            None => {
                app.service.shed().request_queue.inc();
                page::BUSY.response()
            }
        }
    }
}

impl<F: Future<Output = ()> + Send + 'static> Executor<F> for Streams {
    fn execute(&self, stream: F) {
        self.0.tasks.spawn(self.0.evicted.clone().run_until_cancelled_owned(stream));
    }
}

fn bytes_of(request: &Request<Incoming>) -> usize {
    let head: usize = request.headers().values().map(|value| BYTES_PER_HEADER + value.len()).sum();
    let body = request.body().size_hint().upper().unwrap_or(u64::MAX).min(WINDOW.into());
    STREAM_BYTES + head + if request.body().is_end_stream() { 0 } else { body as usize }
}
