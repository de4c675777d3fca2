//! Health checks, metrics, `robots.txt`, and the challenges of ACME and Fastly.

use axum::{
    Router,
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use hopwell_core::certificate::Proof;
use prometheus_client::{encoding::prometheus_text, registry::Registry};

use crate::{api::bearer_key, app::Context, page, problem::Problem};

pub(crate) fn router() -> Router<Context> {
    Router::new()
        .route("/robots.txt", get(robots))
        .route("/.well-known/acme-challenge/{token}", get(acme_challenge))
        .route("/.well-known/fastly/logging/challenge", get(log_challenge))
        .route("/-", get(to_home))
        .route("/-/healthy", get(async || "healthy\n"))
        .route("/-/ready", get(ready))
        .route("/-/connection", get(super::connection_info::show))
        .route("/-/metrics", get(metrics))
}

async fn to_home(context: Context) -> impl IntoResponse {
    let home = format!("{}/-/", context.service.public_url().prefix());
    (StatusCode::FOUND, [(header::LOCATION, home)])
}

/// Allows short links, because chat apps check this file before they show a preview.
async fn robots(context: Context) -> String {
    let prefix = context.service.public_url().prefix();
    let closed = ["-/"].iter().chain(&crate::API_PREFIXES);
    let rules = String::from_iter(closed.map(|path| format!("Disallow: {prefix}/{path}\n")));
    format!("User-agent: *\n{rules}")
}

async fn acme_challenge(
    context: Context,
    headers: HeaderMap,
    Path(asked): Path<String>,
) -> Response {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    match context.service.certificates.as_ref().and_then(|all| all.proof(host)) {
        Some(Proof::Http { token, response }) if token == asked => response.into_response(),
        _ => page::UNKNOWN.response(),
    }
}

/// Fastly sends a service's log only to a host that lists the service here.
async fn log_challenge(context: Context) -> Response {
    match &context.service.edges.log_challenges()[..] {
        [] => page::UNKNOWN.response(),
        lines => (lines.join("\n") + "\n").into_response(),
    }
}

async fn ready(context: Context) -> Result<&'static str, Problem> {
    if context.service.is_transferred() {
        return Err(hopwell_service::Error::Transferred.into());
    }
    if !context.service.is_ready() {
        let detail = "The server is still loading its most used links.";
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail));
    }
    Ok("ready\n")
}

async fn metrics(context: Context, headers: HeaderMap) -> Result<impl IntoResponse, Problem> {
    context.service.accounts.admit_to_metrics(&bearer_key(&headers)?).await?;
    metrics_text(&context.registry)
}

pub(crate) fn metrics_text(registry: &Registry) -> Result<impl IntoResponse + use<>, Problem> {
    let mut text = String::new();
    prometheus_text::encode(&mut text, registry).map_err(|error| {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", error.to_string())
    })?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
