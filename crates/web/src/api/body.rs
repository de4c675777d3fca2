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

pub(crate) const ORDINARY: usize = 256 * 1024;
/// Room for the longest destination in a form.
pub(crate) const FROM_STRANGER: usize = 64 * 1024;
/// Room for a full batch of the longest destinations.
pub(super) const BATCH: usize = 32 * 1024 * 1024;
/// A larger body gets a buffer of 32 MiB, whose unused part costs no memory. glibc gives that size
/// back to the system. After freeing a smaller one, it would keep twice as much in every thread.
const MAX_RECYCLED: usize = 8 * 1024 * 1024;

/// Extracting it also waits for the caller's turn, once the body has arrived.
pub(crate) struct Received<const LIMIT: usize = ORDINARY> {
    bytes: Vec<u8>,
    charge: Charge,
}

impl<const LIMIT: usize> Received<LIMIT> {
    /// Without the byte-order mark that some Windows tools write.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&self.bytes)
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
        // A small body gets memory only as it arrives, since announcing one costs nothing.
        if let Some(length) = announced.filter(|&length| length > ORDINARY.min(LIMIT)) {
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

    /// Makes room for `length` bytes of a body that ends by `at_most`. It says how long it waited
    /// for that, which is not the client's fault.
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
        if length > ORDINARY {
            admission.reserve_large_body(capacity).await?;
            if capacity > MAX_RECYCLED {
                capacity = capacity.max(BATCH);
            }
        } else {
            capacity = capacity.min(length.next_power_of_two());
            self.charge.raise_to(capacity);
        }
        self.bytes.reserve_exact(capacity - self.bytes.len());
        Ok(began.elapsed())
    }
}

impl<const LIMIT: usize> FromRequest<Context> for Received<LIMIT> {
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
