//! Clicks from a CDN's log.

use std::io::{BufRead, BufReader, Read};

use axum::{Json, http::StatusCode};
use flate2::bufread::MultiGzDecoder;
use hopwell_service::{
    Service,
    edge::{EdgeHit, LogOutcome},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::{self, BufferedBody},
    extract::Authenticated,
    qr::Binary,
};
use crate::{app::Context, edge_log::read_line, problem::Problem};

const MAX_LINES: usize = 20_000;
/// A few kilobytes of gzip can hold millions of empty lines.
const MAX_LINES_WITH_EMPTY: usize = 3 * MAX_LINES;
/// A CDN forwards at most some tens of kilobytes of URL and headers, so no real line is this long.
const MAX_LINE_BYTES: usize = 1024 * 1024;
const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];

/// Count the clicks that an edge answered from its cache
///
/// Administrators only. Up to 20,000 lines and 32 MiB, plain or gzipped. Each line is a JSON object,
/// with the fields of `EdgeLogLine` or those of Cloudflare's Logpush. The same lines can be sent
/// again, and count once. One bad line refuses them all.
#[utoipa::path(post, path = "/api/v1/edge/clicks", operation_id = "addEdgeClicks", tag = "Clicks",
    request_body(content((Binary = "application/octet-stream"))),
    responses((status = 200, description = "The clicks are stored", body = EdgeLogOutcome)),
)]
pub(super) async fn add_clicks(
    context: Context,
    Authenticated(caller): Authenticated,
    body: BufferedBody<{ body::MAX_BATCH_BODY_BYTES }>,
) -> ApiResult<Json<EdgeLogOutcome>> {
    let lines = read_lines(&context.service, body.bytes()).await?;
    let LogOutcome { accepted, repeated, ignored } =
        context.service.edges.upload_log(&caller, lines).await?;
    Ok(Json(EdgeLogOutcome { accepted, repeated, ignored }))
}

/// Detects gzip by its first bytes and not by a header, because Logpush uploads it as a file.
async fn read_lines(service: &Service, body: &[u8]) -> ApiResult<Vec<Option<EdgeHit>>> {
    let mut text: Box<dyn BufRead + Send> = match body.starts_with(&GZIP_MAGIC) {
        true => Box::new(BufReader::new(MultiGzDecoder::new(body))),
        false => Box::new(body),
    };
    let (mut lines, mut line, mut total_bytes) = (Vec::new(), Vec::new(), 0);
    for number in 1.. {
        // Yields, so that other requests on this thread are not starved.
        tokio::task::coop::consume_budget().await;
        line.clear();
        let read = text.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line);
        total_bytes +=
            read.map_err(|_| Problem::invalid("The gzip data is damaged or cut off."))?;
        let refusal = |fault| Problem::invalid(format!("Line {number} {fault}."));
        match line.len() {
            0 => break,
            MAX_LINE_BYTES => return Err(refusal("is too long")),
            _ if total_bytes > body::MAX_BATCH_BODY_BYTES => {
                return Err(body::too_large(body::MAX_BATCH_BODY_BYTES));
            }
            _ if line.trim_ascii().is_empty() && number <= MAX_LINES_WITH_EMPTY => {}
            _ if lines.len() == MAX_LINES || number > MAX_LINES_WITH_EMPTY => {
                let detail =
                    format!("The log is too long; send up to {MAX_LINES} lines at a time.");
                return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
            }
            _ => lines.push(read_line(service, &line).map_err(refusal)?),
        }
    }
    Ok(lines)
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
