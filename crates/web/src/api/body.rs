//! Receiving a request's body within limits of size, time and memory.

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, Request},
    http::StatusCode,
};
use http_body_util::BodyExt;
use tokio::{sync::OwnedSemaphorePermit, time::timeout};

use crate::{app::Context, problem::Problem};

pub(crate) const ORDINARY: usize = 256 * 1024;
/// Room for the longest destination in a form, and little of the memory that all bodies share.
pub(crate) const FROM_STRANGER: usize = 64 * 1024;
/// Room for a full batch of the longest destinations.
pub(super) const BATCH: usize = 32 * 1024 * 1024;
/// For the bodies of all requests together.
pub(crate) const BODY_MEMORY: usize = 8 * BATCH;

pub(crate) struct Received<const LIMIT: usize = ORDINARY> {
    bytes: Vec<u8>,
    memory: Option<OwnedSemaphorePermit>,
}

impl<const LIMIT: usize> Received<LIMIT> {
    /// Without the byte-order mark that some Windows tools write.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&self.bytes)
    }

    async fn receive(mut body: Body, context: &Context) -> Result<Self, Problem> {
        if body.size_hint().lower() > LIMIT as u64 {
            return Err(too_large(LIMIT));
        }
        let mut received = Self { bytes: Vec::new(), memory: None };
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| broken())?;
            let Some(chunk) = frame.data_ref() else { continue };
            if received.bytes.len() + chunk.len() > LIMIT {
                return Err(too_large(LIMIT));
            }
            let more = context.body_memory.clone().try_acquire_many_owned(chunk.len() as u32);
            let more = more.map_err(|_| too_many())?;
            match &mut received.memory {
                Some(memory) => memory.merge(more),
                None => received.memory = Some(more),
            }
            received.bytes.extend_from_slice(chunk);
        }
        Ok(received)
    }
}

impl<const LIMIT: usize> FromRequest<Context> for Received<LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, context: &Context) -> Result<Self, Problem> {
        let allowed = context.limits.client_timeout;
        timeout(allowed, Self::receive(request.into_body(), context)).await.map_err(|_| {
            let detail = format!("The body did not arrive within {allowed:?}.");
            Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail)
        })?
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
