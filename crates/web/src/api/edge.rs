//! Clicks from a CDN's log.

use axum::{Json, extract::State, http::StatusCode};
use hopwell_service::edge::LogOutcome;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Answer,
    body::{self, Received},
    extract::Authenticated,
};
use crate::{
    app::Context,
    edge_log::{Line, read_line},
    problem::Problem,
};

const MOST_LINES: usize = 20_000;

/// Count the clicks that an edge answered from its cache
///
/// Administrators only. Up to 20,000 lines, each a JSON object. The same lines can be sent again,
/// and count once. One bad line refuses them all.
#[utoipa::path(post, path = "/api/v1/edge/clicks", operation_id = "addEdgeClicks", tag = "Clicks",
    request_body(content = Line, content_type = "application/x-ndjson"),
    responses((status = 200, description = "The clicks are stored", body = EdgeLogOutcome)),
)]
pub(super) async fn add_clicks(
    State(context): State<Context>,
    Authenticated(caller): Authenticated,
    body: Received<{ body::BATCH }>,
) -> Answer<Json<EdgeLogOutcome>> {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(body.bytes().split(|&byte| byte == b'\n')) {
        // Redirects share this thread.
        tokio::task::coop::consume_budget().await;
        if line.trim_ascii().is_empty() {
            continue;
        }
        if lines.len() == MOST_LINES {
            let detail = format!("The log is too long; send up to {MOST_LINES} lines at a time.");
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
        }
        let refusal = |fault| Problem::invalid(format!("Line {number} {fault}."));
        lines.push(read_line(&context.service, line).map_err(refusal)?);
    }
    let LogOutcome { accepted, repeated, ignored } =
        context.service.edges.upload_log(&caller, lines).await?;
    Ok(Json(EdgeLogOutcome { accepted, repeated, ignored }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct EdgeLogOutcome {
    /// If all the lines were sent to another node before, they are among these, and count once.
    accepted: usize,
    /// This node has had their ids before.
    repeated: usize,
    /// Not clicks, of no link or a deleted one, or older than three and a half days.
    ignored: usize,
}
