//! A request's body, whose unread rest is drained for a moment.
//!
//! Dropping it would reset the stream, and some versions of curl then lose the response that says why
//! the upload was refused.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::body::HttpBody;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::{
    body::{Frame, Incoming, SizeHint},
    rt::Executor,
};
use tokio::time::timeout;

use super::Streams;
use crate::server::{admission::Charge, connection::MAX_LINGER};

pub(super) struct RequestBody {
    /// This is `None` only while the body is being dropped.
    body: Option<Incoming>,
    streams: Streams,
    charge: Arc<Charge>,
}

impl RequestBody {
    pub fn new(body: Incoming, streams: Streams, charge: Arc<Charge>) -> Self {
        Self { body: Some(body), streams, charge }
    }
}

impl HttpBody for RequestBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        self.body.as_mut().map_or(Poll::Ready(None), |body| Pin::new(body).poll_frame(cx))
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(Incoming::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map(Incoming::size_hint).unwrap_or_default()
    }
}

impl Drop for RequestBody {
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|body| !body.is_end_stream()) {
            let charge = self.charge.clone();
            self.streams.execute(async move {
                let drain = async { while let Some(Ok(_)) = body.frame().await {} };
                let _ = (timeout(MAX_LINGER, drain).await, charge);
            });
        }
    }
}
