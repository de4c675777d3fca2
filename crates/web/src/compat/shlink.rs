//! Shlink's REST API, under `/rest/v3`. Versions 1 and 2 have the same routes, as in Shlink itself.

mod domains;
mod list;
mod paging;
mod refusal;
mod rules;
mod short_urls;
mod tags;
mod visits;

use axum::{
    Json, Router,
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::{any, get, patch},
};
use hopwell_core::ClickTotals;
use hopwell_service::accounts::Caller;
use jiff::Timestamp;
use refusal::Refusal;
use serde_json::{Value, json};

use super::authenticate;
use crate::{api::BufferedBody, app::Context, problem::Problem};

/// The release of Shlink whose API this follows. Clients choose their features by it.
const VERSION: &str = "5.1.0";

type Answer = Result<Json<Value>, Refusal>;
type Body = Result<BufferedBody, Problem>;

pub(super) fn router() -> Router<Context> {
    let versions = (1..=3).fold(Router::new(), |router, version| {
        let at = |path| format!("/rest/v{version}/{path}");
        router
            .route(&at("short-urls"), get(list::list).post(short_urls::create))
            .route(&at("short-urls/shorten"), get(short_urls::shorten))
            .route(
                &at("short-urls/{*code}"),
                get(short_urls::get)
                    .post(rules::set)
                    .patch(short_urls::edit)
                    .delete(short_urls::delete),
            )
            .route(&at("tags"), get(tags::list).put(tags::rename).delete(tags::delete))
            .route(&at("tags/stats"), get(tags::stats))
            .route(&at("tags/{tag}/visits"), get(visits::of_tag))
            .route(&at("domains"), get(domains::list))
            .route(&at("domains/redirects"), patch(domains::set_redirects))
            .route(&at("domains/{host}/visits"), get(visits::of_domain))
            .route(&at("visits"), get(visits::overview))
            .route(&at("visits/non-orphan"), get(visits::of_workspace))
            .route(&at("visits/orphan"), get(visits::orphans).delete(visits::delete_orphans))
            .route(&at("mercure-info"), get(mercure_info))
            .route(&at("health"), get(health))
    });
    versions
        .route("/rest/health", get(health))
        .method_not_allowed_fallback(async || Refusal::wrong_method())
        .route("/rest/{*unknown}", any(async || Refusal::no_such_route()))
}

async fn health(context: Context) -> Response {
    let (status, word) = match context.service.is_ready() {
        true => (StatusCode::OK, "pass"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "fail"),
    };
    let links = json!({ "about": format!("{}/-/api", context.service.public_url()) });
    let body = Json(json!({ "status": word, "version": VERSION, "links": links }));
    (status, [(header::CONTENT_TYPE, "application/health+json")], body).into_response()
}

async fn mercure_info(_: ApiKey) -> Refusal {
    Refusal::unsupported("mercure-not-configured", "Hopwell sends no updates through Mercure.")
}

struct ApiKey(Caller);

impl FromRequestParts<Context> for ApiKey {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, Refusal> {
        let key = parts.headers.get("x-api-key").and_then(|key| key.to_str().ok());
        let key = key.ok_or_else(|| Refusal::no_key("the header X-Api-Key"))?;
        Ok(Self(authenticate(context, parts, key).await?))
    }
}

fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

fn visits_summary(ClickTotals { people, bots }: ClickTotals) -> Value {
    json!({ "total": people + bots, "nonBots": people, "bots": bots })
}
