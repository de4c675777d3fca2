//! Importing links from a file.

use std::{convert::Infallible, time::Duration};

use axum::{
    Json,
    body::Body,
    extract::Request,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, future::BoxFuture, stream};
use hopwell_core::{Domain, InvalidValue, calendar};
use hopwell_exchange::Hints;
use hopwell_service::links::{ImportRequest, Progress};
use serde::Deserialize;
use serde_json::json;
use tokio::{sync::watch, time::timeout};
use utoipa::IntoParams;

use super::{
    ApiResult,
    extract::{Authenticated, ChosenDomain, Query, workspace_id},
    import_json::ImportJson,
    qr::Binary,
    upload::Upload,
};
use crate::{app::Context, problem::Problem};

const NDJSON: &str = "application/x-ndjson";
const PROGRESS_EVERY: Duration = Duration::from_millis(200);

/// Import links
///
/// The body is the file: another shortener's export, our own, or a spreadsheet, of up to 1 GiB and
/// 5 million rows. Nothing is overwritten, and sending a file again creates no duplicate. With
/// `Accept: application/x-ndjson` the answer is lines of `{"progress": {"done", "rows"}}`, and then
/// one of `{"result": …}` or `{"problem": …}`.
#[utoipa::path(post, path = "/api/v1/import", operation_id = "importLinks", tag = "Moving",
    params(ImportQuery, ChosenDomain),
    request_body(content((Binary = "application/octet-stream"))),
    responses(
        (status = 200, description = "What became of the rows", body = ImportJson),
        (status = 400, description = "`invalid_request`: the file cannot be read, and nothing was made"),
        (status = 413, description = "`too_large`"),
        (status = 429, description = "`rate_limited`, with `Retry-After`"),
    ),
)]
pub(crate) async fn import(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(query): Query<ImportQuery>,
    request: Request,
) -> ApiResult<Response> {
    let (head, body) = request.into_parts();
    let has = |name, text: &str| {
        head.headers.get(name).is_some_and(|value| value.to_str().is_ok_and(|v| v.contains(text)))
    };
    if has(header::CONTENT_TYPE, "multipart/") {
        let advice = "Send the file itself as the body, as `curl --data-binary @FILE` does.";
        return Err(Problem::invalid(advice));
    }
    let mut request = query.checked(domain)?;
    // A parameter with no value usually counts as absent, but a bare `?dry_run` must not import.
    let is_named = |flag| head.uri.query().unwrap_or_default().split('&').any(|one| one == flag);
    request.dry_run |= is_named("dry_run");
    request.hints.ignore_case =
        request.hints.ignore_case.or(is_named("ignore_case").then_some(true));
    context.service.importer.may_import(&caller, &request).await?;

    let upload = context.uploads.receive(&caller, body, context.limits.client_timeout).await?;
    let (sender, progress) = watch::channel(Progress::default());
    let import = async move {
        let (Upload { file, permit: _held }, service) = (upload, &context.service);
        let dry_run = request.dry_run;
        let outcome = service.importer.import(caller, file, request, sender).await?;
        Ok(ImportJson::new(outcome, dry_run, service.public_url()))
    };
    if has(header::ACCEPT, NDJSON) {
        return Ok(with_progress(import.boxed(), progress));
    }
    Ok(Json(import.await?).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct ImportQuery {
    /// Says what would happen, and changes nothing.
    #[param(value_type = Option<bool>)]
    dry_run: Option<String>,
    /// The zone of times that have no offset, such as `Europe/Berlin`. By default `UTC`.
    tz: Option<String>,
    /// `dmy`, `mdy` or `ymd`, for a file whose dates could be in several orders.
    date_order: Option<String>,
    /// Such as `windows-1252`, for a file that is not UTF-8 or UTF-16.
    encoding: Option<String>,
    /// Whether codes answer in any letter case. By default those from Dub and Sink do.
    #[param(value_type = Option<bool>)]
    ignore_case: Option<String>,
    /// The id of the workspace that gets the links. By default the key's workspace, or else the
    /// caller's personal one.
    owner: Option<String>,
}

/// Streams lines of progress, which also keep a proxy from timing out during a long import.
fn with_progress(
    import: BoxFuture<'static, ApiResult<ImportJson>>,
    progress: watch::Receiver<Progress>,
) -> Response {
    let lines = stream::unfold(Some((import, progress)), async |state| {
        let (mut import, progress) = state?;
        let (line, next) = match timeout(PROGRESS_EVERY, &mut import).await {
            Ok(Ok(result)) => (json!({ "result": result }), None),
            Ok(Err(problem)) => (json!({ "problem": problem }), None),
            Err(_) => {
                let Progress { done, rows } = *progress.borrow();
                (json!({ "progress": { "done": done, "rows": rows } }), Some((import, progress)))
            }
        };
        Some((Ok::<_, Infallible>(format!("{line}\n")), next))
    });
    ([("content-type", NDJSON), ("x-accel-buffering", "no")], Body::from_stream(lines))
        .into_response()
}

impl ImportQuery {
    fn checked(self, domain: Option<Domain>) -> Result<ImportRequest, InvalidValue> {
        let dry_run = flag("dry_run", self.dry_run)?.unwrap_or(false);
        let zone = calendar::time_zone(&self.tz.as_deref().unwrap_or("UTC").replace(' ', "+"));
        let hints = Hints {
            zone: zone.map_err(|cause| InvalidValue(format!("Cannot read `tz`: {cause}.")))?,
            date_order: self.date_order.as_deref().map(str::parse).transpose()?,
            encoding: self.encoding.as_deref().map(str::parse).transpose()?,
            ignore_case: flag("ignore_case", self.ignore_case)?,
            ..Hints::default()
        };
        let owner = self.owner.map(|id| workspace_id("owner", &id)).transpose()?;
        Ok(ImportRequest { hints, domain, dry_run, owner })
    }
}

fn flag(name: &str, typed: Option<String>) -> Result<Option<bool>, InvalidValue> {
    match typed.map(|text| text.to_ascii_lowercase()).as_deref() {
        None => Ok(None),
        Some("false" | "0" | "no") => Ok(Some(false)),
        Some("true" | "1" | "yes") => Ok(Some(true)),
        Some(_) => Err(InvalidValue(format!("`{name}` is true or false."))),
    }
}
