//! The route by which a shop reports a conversion.

use axum::{Json, http::StatusCode};
use hopwell_core::{InvalidValue, Label, conversion::Money, tally};
use hopwell_service::conversions::NewConversion;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{ApiResult, body::BufferedBody, extract::Authenticated, json};
use crate::app::Context;

const MAX_EVENT_CHARS: usize = 100;
const MAX_ID_CHARS: usize = 200;

/// Report a conversion
///
/// A link with `track_conversions` sends each person to its destination with `hw_click=TOKEN`. Keep
/// that token with the visitor's session or order, and send it from your server within 90 days. The
/// key must be able to edit the link.
#[utoipa::path(post, path = "/api/v1/conversions", operation_id = "reportConversion", tag = "Clicks",
    request_body = ConversionRequest,
    responses(
        (status = 201, description = "The conversion is stored", body = ConversionJson),
        (status = 200, description = "The conversion that has this `id` already, unchanged", body = ConversionJson),
    ),
)]
pub(super) async fn report(
    context: Context,
    Authenticated(caller): Authenticated,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<ConversionJson>)> {
    let request: ConversionRequest = json::parse(body.bytes())?;
    let event = Label::one_line("`event`", MAX_EVENT_CHARS, &request.event)?;
    let new = NewConversion {
        token: &request.click,
        event: event.ok_or(InvalidValue::new("`event` needs a name, such as signup or sale."))?,
        id: request.id.as_ref().map(id).transpose()?,
        value: Money::parse(
            request.value.as_ref().map(amount).transpose()?,
            request.currency.as_deref(),
        )?,
    };
    let (conversion, is_new) = context.service.conversions.report(&caller, new).await?;
    let answer = ConversionJson {
        id: request.id,
        is_repeat: !is_new,
        event: conversion.event.into_string(),
        value: conversion.value.as_ref().map(|money| money.amount),
        currency: conversion.value.map(|money| money.currency.as_str().to_owned()),
        short_code: conversion.click.link.code.to_string(),
        short_url: context.service.public_url().short_url(&conversion.click.link),
        clicked_at: tally::start_of(conversion.click.minute),
        created_at: conversion.reported_at,
    };
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(answer)))
}

/// Takes a number too, since many shops number their orders.
fn id(sent: &Value) -> Result<Label, InvalidValue> {
    let text = sent.as_str().map(str::to_owned).or(sent.as_u64().map(|number| number.to_string()));
    Label::one_line("`id`", MAX_ID_CHARS, &text.unwrap_or_default())?
        .ok_or_else(|| InvalidValue::new("`id` is a text or a whole number, such as order-1042."))
}

fn amount(sent: &Value) -> Result<u64, InvalidValue> {
    sent.as_u64().ok_or_else(|| {
        InvalidValue::new(
            "`value` is a whole number from 0 up, in the currency's smallest unit: 1999 for 19.99.",
        )
    })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ConversionRequest {
    /// The value of `hw_click`.
    #[schema(example = "TOKEN")]
    click: String,
    /// The kind of conversion. A link can have 50 kinds.
    #[schema(min_length = 1, max_length = 100, example = "sale")]
    event: String,
    /// Your own id, which makes a repeat count once. It must be unique in the workspace, over all
    /// events. Without it, a click counts once for each event.
    #[schema(value_type = Option<String>, max_length = 200, example = "order-1042")]
    id: Option<Value>,
    /// In the currency's smallest unit.
    #[schema(value_type = Option<u64>, example = 1999)]
    value: Option<Value>,
    /// An ISO 4217 code. It is required with `value`.
    #[schema(example = "EUR")]
    currency: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Conversion)]
pub(super) struct ConversionJson {
    /// As it was sent. The server keeps only a hash.
    #[schema(required, value_type = Option<String>)]
    id: Option<Value>,
    /// True with the status 200.
    is_repeat: bool,
    event: String,
    #[schema(required)]
    value: Option<u64>,
    #[schema(required)]
    currency: Option<String>,
    short_code: String,
    short_url: String,
    /// To the minute. The conversion counts in the reports on this time.
    #[schema(value_type = String, format = DateTime)]
    clicked_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}
