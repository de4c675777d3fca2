//! Signs and posts one event, by the Standard Webhooks specification.

use std::{sync::Arc, time::Duration};

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use hopwell_core::{
    JobId,
    ports::{Answer, Outbound},
    time,
    webhook::{Delivery, Format, Secret, Webhook},
};
use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::{chat, message::Body};
use crate::{Context, Wiring};

pub(super) struct Sender {
    context: Arc<Context>,
    outbound: Arc<dyn Outbound>,
}

/// Returns the secret as the specification's libraries take it.
pub fn reveal(secret: &Secret) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(secret.0))
}

impl Sender {
    pub fn new(wiring: &Wiring) -> Self {
        Self { context: wiring.context.clone(), outbound: wiring.config.outbound.clone() }
    }

    /// Also returns how long the receiver has asked us to wait.
    pub async fn send(
        &self,
        webhook: &Webhook,
        id: JobId,
        event: &str,
        attempts: u32,
    ) -> (Delivery, Option<Duration>) {
        let (at, began) = (time::whole_microseconds(self.context.now()), Instant::now());
        let body = match webhook.format {
            Format::Json => event.to_owned(),
            Format::Text => {
                chat::message(&serde_json::from_str(event).unwrap_or_default()).to_string()
            }
        };
        let signed = format!("{id}.{}.{body}", at.as_second());
        let sign = |secret: Secret| {
            let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &secret.0), signed.as_bytes());
            format!("v1,{}", BASE64_STANDARD.encode(tag))
        };
        let former = webhook.former_secret.filter(|&(_, until)| at < until).map(|it| it.0);
        let signatures = Vec::from_iter([webhook.secret].into_iter().chain(former).map(sign));
        let headers = vec![
            ("webhook-id", id.to_string()),
            ("webhook-timestamp", at.as_second().to_string()),
            ("webhook-signature", signatures.join(" ")),
        ];
        let (status, answer, retry_after) =
            match self.outbound.post(&webhook.url, headers, body).await {
                Ok(Answer { status, text, retry_after }) => (Some(status), text, retry_after),
                Err(cause) => (None, cause, None),
            };
        let delivery = Delivery {
            id,
            event: serde_json::from_str::<Body<IgnoredAny>>(event)
                .map_or("", |it| it.r#type)
                .into(),
            body: event.to_owned(),
            attempts,
            at,
            duration: Duration::from_millis(began.elapsed().as_millis() as u64),
            status,
            // PostgreSQL refuses a NUL in a text.
            answer: answer.replace('\0', "\u{FFFD}"),
            next_attempt_at: None,
        };
        let metrics = &self.context.metrics;
        match delivery.has_succeeded() {
            true => metrics.webhook_deliveries.inc(),
            false => metrics.webhook_failures.inc(),
        };
        (delivery, retry_after)
    }
}
