//! A response's body, which keeps its stream's memory charged until the last byte has been sent.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::{
    Error,
    body::{Body, HttpBody},
};
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};

use super::activity::{Activity, Busy};
use crate::server::admission::{Charge, holding};

/// Each piece that has been sent shows that the client is still reading.
pub(super) const MAX_PIECE: usize = 16 * 1024;

pub(super) struct ResponseBody {
    body: Body,
    /// What is left of the current chunk.
    rest: Bytes,
    charge: Arc<Charge>,
    activity: Arc<Activity>,
    /// Is set while the server produces the next chunk.
    producing: Option<Busy>,
}

impl ResponseBody {
    pub fn new(body: Body, charge: Arc<Charge>, activity: Arc<Activity>) -> Self {
        Self { body, rest: Bytes::new(), charge, activity, producing: None }
    }
}

impl HttpBody for ResponseBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        if self.rest.is_empty() {
            let polled = Pin::new(&mut self.body).poll_frame(cx);
            self.producing = polled.is_pending().then(|| self.activity.busy());
            match ready!(polled).transpose()?.map(Frame::into_data) {
                Some(Ok(chunk)) => self.rest = chunk,
                other => return Poll::Ready(other.and_then(Result::err).map(Ok)),
            }
        }
        let length = self.rest.len().min(MAX_PIECE);
        let piece = self.rest.split_to(length);
        if self.rest.is_empty() {
            // Even an empty part of a chunk would keep all of it in memory.
            self.rest = Bytes::new();
        }
        let held = (self.charge.clone(), self.activity.progress());
        Poll::Ready(Some(Ok(Frame::data(holding(piece, held)))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    /// hyper asks only before the first piece.
    fn size_hint(&self) -> SizeHint {
        if self.rest.is_empty() { self.body.size_hint() } else { SizeHint::default() }
    }
}
