//! A response's body, which keeps its stream's memory charged until the last byte has been sent.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    Error,
    body::{Body, HttpBody},
};
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};

use super::activity::{Activity, Busy};
use crate::server::admission::{Charge, holding};

pub(super) struct StreamBody {
    body: Body,
    charge: Arc<Charge>,
    activity: Arc<Activity>,
    /// Is set while the server produces the next chunk.
    producing: Option<Busy>,
}

impl StreamBody {
    pub fn new(body: Body, charge: Arc<Charge>, activity: Arc<Activity>) -> Self {
        Self { body, charge, activity, producing: None }
    }
}

impl HttpBody for StreamBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let polled = Pin::new(&mut self.body).poll_frame(cx);
        self.producing = polled.is_pending().then(|| self.activity.busy());
        polled.map_ok(|frame| frame.map_data(|bytes| holding(bytes, self.charge.clone())))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
