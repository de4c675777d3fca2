//! A webhook's deliveries.

use axum::Json;
use hopwell_core::{WebhookId, webhook::Delivery};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    api::{
        ApiResult,
        extract::{Authenticated, DeliveryPath, IdPath},
    },
    app::Context,
};

/// List a webhook's deliveries
///
/// The latest 50 that succeeded and the latest 50 that did not, each with its last attempt.
#[utoipa::path(get, path = "/api/v1/webhooks/{id}/deliveries", operation_id = "listWebhookDeliveries", tag = "Webhooks",
    params(("id" = String, Path)),
    responses((status = 200, description = "The deliveries, newest first", body = DeliveryList)),
)]
pub(in crate::api) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
) -> ApiResult<Json<DeliveryList>> {
    let deliveries = context.service.webhooks.deliveries(&caller, id).await?;
    Ok(Json(DeliveryList { deliveries: deliveries.into_iter().map(DeliveryJson::from).collect() }))
}

/// Send a test event
///
/// Sends `webhook.test` once, and waits for the answer.
#[utoipa::path(post, path = "/api/v1/webhooks/{id}/test", operation_id = "testWebhook", tag = "Webhooks",
    params(("id" = String, Path)),
    responses((status = 200, description = "The attempt, whether or not it succeeded", body = DeliveryJson)),
)]
pub(in crate::api) async fn test(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
) -> ApiResult<Json<DeliveryJson>> {
    Ok(Json(context.service.webhooks.test(&caller, id).await?.into()))
}

/// Send an event again
///
/// Sends it once with the same `webhook-id`, and waits for the answer.
#[utoipa::path(post, path = "/api/v1/webhooks/{id}/deliveries/{delivery_id}/resend",
    operation_id = "resendWebhookDelivery", tag = "Webhooks",
    params(("id" = String, Path), ("delivery_id" = String, Path)),
    responses((status = 200, description = "The attempt, whether or not it succeeded", body = DeliveryJson)),
)]
pub(in crate::api) async fn resend(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<WebhookId>,
    DeliveryPath(delivery): DeliveryPath,
) -> ApiResult<Json<DeliveryJson>> {
    Ok(Json(context.service.webhooks.resend(&caller, id, delivery).await?.into()))
}

#[derive(Serialize, ToSchema)]
pub(in crate::api) struct DeliveryList {
    deliveries: Vec<DeliveryJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = WebhookDelivery)]
pub(in crate::api) struct DeliveryJson {
    /// The value of the header `webhook-id`.
    id: String,
    event: String,
    /// `delivered`, `retrying` or `failed`.
    state: &'static str,
    attempts: u32,
    #[schema(value_type = String, format = DateTime)]
    attempted_at: Timestamp,
    duration_ms: u64,
    /// The receiver's HTTP status, or `null` if no answer came.
    #[schema(required)]
    status: Option<u16>,
    /// The first 1,000 bytes of the answer, or why there was none.
    answer: String,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    next_attempt_at: Option<Timestamp>,
    /// The event as JSON. In a list, only its first 4,096 characters.
    body: String,
}

impl From<Delivery> for DeliveryJson {
    fn from(delivery: Delivery) -> Self {
        Self {
            id: delivery.id.to_string(),
            state: match delivery.next_attempt_at {
                _ if delivery.has_succeeded() => "delivered",
                Some(_) => "retrying",
                None => "failed",
            },
            event: delivery.event,
            attempts: delivery.attempts,
            attempted_at: delivery.at,
            duration_ms: delivery.duration.as_millis() as u64,
            status: delivery.status,
            answer: delivery.answer,
            next_attempt_at: delivery.next_attempt_at,
            body: delivery.body,
        }
    }
}
