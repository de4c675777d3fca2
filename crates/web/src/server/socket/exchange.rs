//! Tracks how far the current request has got, which tells the socket what hyper is writing.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    Error,
    body::{Body, HttpBody},
    response::Response,
};
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct Exchange(Mutex<Phase>);

#[derive(Clone, Copy, Default)]
pub(super) enum Phase {
    /// hyper is waiting for a request's head, or parsing it.
    #[default]
    Idle,
    /// The app has the request, and has not returned a response yet.
    Handling,
    /// `is_buffered` says whether hyper has taken the whole body.
    Responding { head_bytes: usize, is_buffered: bool },
}

impl Exchange {
    /// Must be called with each request's handler, as soon as hyper hands the request over.
    pub fn track(
        self: &Arc<Self>,
        handler: impl Future<Output = Response>,
    ) -> impl Future<Output = Response<TrackedBody>> {
        *self.0.lock() = Phase::Handling;
        async move {
            let response = handler.await;
            let headers = response.headers().iter();
            let head_bytes = headers.map(|(name, value)| name.as_str().len() + value.len()).sum();
            *self.0.lock() = Phase::Responding { head_bytes, is_buffered: false };
            response.map(|body| TrackedBody { body, exchange: self.clone() })
        }
    }

    pub(super) fn phase(&self) -> Phase {
        *self.0.lock()
    }

    /// hyper flushes the stream only after it has written everything that it had buffered.
    pub(super) fn note_flush(&self) {
        let mut phase = self.0.lock();
        if let Phase::Responding { is_buffered: true, .. } = *phase {
            *phase = Phase::Idle;
        }
    }
}

/// hyper drops a response's body once it has buffered the last byte.
pub(crate) struct TrackedBody {
    body: Body,
    exchange: Arc<Exchange>,
}

impl HttpBody for TrackedBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for TrackedBody {
    fn drop(&mut self) {
        if let Phase::Responding { is_buffered, .. } = &mut *self.exchange.0.lock() {
            *is_buffered = true;
        }
    }
}
