//! An event as a job. The kinds and the payload are a stored format.

use std::time::Duration;

use hopwell_core::{JobId, LinkId, WebhookId, ports::Job, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::link_events::Check;

pub(super) const KIND_PREFIX: &str = "webhook ";
pub(super) const TEST: &str = "webhook.test";
/// How long an event is retried.
pub(super) const LIFETIME: Duration = Duration::from_secs(3 * 86_400);
/// An event's data stays under this size, which bounds the memory of the deliveries in progress.
pub(super) const MAX_DATA_BYTES: usize = 64 * 1024;

/// A webhook has two queues, so that a flood of clicks neither delays nor displaces a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Changes,
    Clicks,
}

impl Stream {
    pub fn kind(self, webhook: WebhookId) -> String {
        format!("{KIND_PREFIX}{webhook}{}", if self == Self::Clicks { " clicks" } else { "" })
    }

    pub fn of_kind(kind: &str) -> Option<(WebhookId, Self)> {
        let rest = kind.strip_prefix(KIND_PREFIX)?;
        Some(match rest.strip_suffix(" clicks") {
            Some(id) => (id.parse().ok()?, Self::Clicks),
            None => (rest.parse().ok()?, Self::Changes),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Message {
    /// It stays text, since parsing a batch of clicks would delay the redirects on that thread.
    pub body: Box<RawValue>,
    /// A link's events are sent one by one, so that first attempts arrive in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<LinkId>,
    /// Set until the write that the event reports is known to have happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Body<'a, T> {
    pub r#type: &'a str,
    timestamp: Timestamp,
    data: T,
}

pub(super) fn raw_json(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).unwrap_or_default()
}

impl Message {
    pub fn new(event: &str, at: Timestamp, data: impl Serialize) -> Self {
        let body = Body { r#type: event, timestamp: time::whole_microseconds(at), data };
        Self { body: raw_json(&body), link: None, check: None }
    }

    pub fn payload(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Returns a job for each webhook, due at once.
    pub fn jobs(
        &self,
        webhooks: impl IntoIterator<Item = WebhookId>,
        stream: Stream,
        now: Timestamp,
    ) -> Vec<Job> {
        let (payload, due_at) = (self.payload(), time::whole_microseconds(now));
        let job = |webhook| Job {
            id: JobId::generate(),
            kind: stream.kind(webhook),
            payload: payload.clone(),
            due_at,
            attempts: 0,
            expires_at: Some(time::after(due_at, LIFETIME)),
        };
        webhooks.into_iter().map(job).collect()
    }
}

/// Returns how much is lost with a job: its clicks, or else one event.
pub(super) fn weight(job: &Job) -> u64 {
    let payload: Value = serde_json::from_str(&job.payload).unwrap_or_default();
    payload["body"]["data"]["clicks"].as_array().map_or(1, Vec::len) as u64
}

/// Returns as much of a job as its removal needs.
pub(super) fn job_to_remove(id: JobId, due_at: Timestamp) -> Job {
    Job { id, kind: String::new(), payload: String::new(), due_at, attempts: 0, expires_at: None }
}
