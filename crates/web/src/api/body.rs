//! Receiving a request's body within limits of size, time and memory.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, Request},
    http::StatusCode,
};
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};

use crate::{
    app::Context,
    problem::Problem,
    server::admission::{Admission, Charge},
};

pub(crate) const MAX_BODY_BYTES: usize = 256 * 1024;
/// Fits the longest destination in a form.
pub(crate) const MAX_ANONYMOUS_BODY_BYTES: usize = 64 * 1024;
/// Fits a full batch of the longest destinations.
pub(super) const MAX_BATCH_BODY_BYTES: usize = 32 * 1024 * 1024;

/// A request's whole body. Once the body has arrived, the extractor waits for a work permit.
pub(crate) struct BufferedBody<const LIMIT: usize = MAX_BODY_BYTES> {
    bytes: Vec<u8>,
    charge: Charge,
}

impl<const LIMIT: usize> BufferedBody<LIMIT> {
    /// Returns the body without the byte-order mark that some Windows tools write.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&self.bytes)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    async fn receive(
        mut body: Body,
        admission: &Admission,
        allowed: Duration,
    ) -> Result<Self, Problem> {
        let announced =
            body.size_hint().exact().map(|bytes| bytes.try_into().unwrap_or(usize::MAX));
        let mut received = Self { bytes: Vec::new(), charge: admission.start_body() };
        let mut deadline = Instant::now() + allowed;
        // A small body gets memory only as it arrives, because announcing a length is free.
        if let Some(length) = announced.filter(|&length| length > MAX_BODY_BYTES.min(LIMIT)) {
            deadline += received.make_room(length, length, admission).await?;
        }
        let too_slow = |_| {
            let detail = format!("The body did not arrive within {allowed:?}.");
            Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail)
        };
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? {
            let frame = frame.map_err(|_| broken())?;
            let Some(chunk) = frame.data_ref() else { continue };
            let length = received.bytes.len() + chunk.len();
            if length > received.bytes.capacity() {
                deadline +=
                    received.make_room(length, announced.unwrap_or(LIMIT), admission).await?;
            }
            received.bytes.extend_from_slice(chunk);
        }
        Ok(received)
    }

    /// Reserves `length` bytes for a body of `at_most` bytes. Returns how long it waited for the
    /// memory, which does not count against the client's timeout.
    async fn make_room(
        &mut self,
        length: usize,
        at_most: usize,
        admission: &Admission,
    ) -> Result<Duration, Problem> {
        if length > LIMIT {
            return Err(too_large(LIMIT));
        }
        let (began, mut capacity) = (Instant::now(), at_most.max(length));
        if length > MAX_BODY_BYTES {
            admission.reserve_large_body(capacity).await?;
        } else {
            capacity = capacity.min(length.next_power_of_two());
            self.charge.raise_to(capacity);
        }
        self.bytes.reserve_exact(capacity - self.bytes.len());
        Ok(began.elapsed())
    }
}

impl<const LIMIT: usize> FromRequest<Context> for BufferedBody<LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        let (admission, allowed) =
            (Admission::of(request.extensions())?, context.limits.client_timeout);
        let received = Self::receive(request.into_body(), &admission, allowed).await?;
        admission.start_work().await?;
        Ok(received)
    }
}

pub(super) fn broken() -> Problem {
    Problem::invalid("The body broke off, or is malformed.")
}

pub(super) fn too_many() -> Problem {
    let detail = "The server is receiving too many large requests at once.";
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
}

pub(super) fn too_large(limit: usize) -> Problem {
    let detail = format!("The body is too large; this route takes up to {limit} bytes.");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
}
