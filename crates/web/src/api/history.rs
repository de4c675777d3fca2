//! Who changed what, and when.

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use hopwell_core::Change;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::{
    Answer,
    extract::{self, Authenticated, LinkPath, Query},
};
use crate::app::Context;

/// Read a link's history
#[utoipa::path(get, path = "/api/v1/links/{code}/history", operation_id = "getHistory",
    tag = "Links",
    params(LinkPath, HistoryQuery),
    responses((status = 200, description = "Its changes, newest first", body = History)),
)]
pub(super) async fn history(
    State(context): State<Context>,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(query): Query<HistoryQuery>,
) -> Answer<Json<History>> {
    let limit = extract::page_limit(query.limit.as_deref())?;
    let below = query.cursor.map(|c| c.parse().map_err(|_| extract::bad_cursor())).transpose()?;
    let page = context.service.links.history(&caller, &key, below, limit).await?;
    Ok(Json(History {
        changes: page.changes.into_iter().map(ChangeJson::from).collect(),
        next_cursor: page.next.map(|version| version.to_string()),
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct HistoryQuery {
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct History {
    changes: Vec<ChangeJson>,
    #[schema(required)]
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Change)]
struct ChangeJson {
    /// The version that the change made. A new link has version 1.
    version: u32,
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    user_id: String,
    /// By the names of the link's fields.
    fields: BTreeMap<String, FieldChange>,
}

#[derive(Serialize, ToSchema)]
struct FieldChange {
    from: Value,
    to: Value,
}

impl From<Change> for ChangeJson {
    fn from(change: Change) -> Self {
        let fields = (change.fields.into_iter())
            .map(|(name, field)| (name, FieldChange { from: field.from, to: field.to }))
            .collect();
        Self { version: change.version, at: change.at, user_id: change.by.to_string(), fields }
    }
}
