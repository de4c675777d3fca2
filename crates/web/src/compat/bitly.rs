//! Version 4 of Bitly's API, under `/v4`. A group is a workspace.

mod groups;
mod links;
mod metrics;

use axum::{
    Json, Router,
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use hopwell_core::{InvalidDestination, InvalidValue};
use hopwell_service::{Error, accounts::Caller};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{authenticate, is_missing};
use crate::{app::Context, problem::Problem};

type Answer = Result<Json<Value>, Refusal>;

pub(super) fn router() -> Router<Context> {
    Router::new()
        .route("/v4/shorten", post(links::create))
        .route("/v4/bitlinks", post(links::create))
        .route("/v4/bitlinks/{*id}", get(links::get).patch(links::edit).delete(links::delete))
        .route("/v4/expand", post(links::expand))
        .route("/v4/user", get(groups::user))
        .route("/v4/groups", get(groups::list))
        .route("/v4/groups/{id}", get(groups::get))
        .route("/v4/groups/{id}/bitlinks", get(groups::links))
        .method_not_allowed_fallback(unsupported)
        .route("/v4/{*unknown}", any(unsupported))
}

async fn unsupported() -> Refusal {
    let detail = "Hopwell does not offer this part of Bitly's API.";
    Problem::new(StatusCode::NOT_IMPLEMENTED, "not_implemented", detail).into()
}

struct Token(Caller);

impl FromRequestParts<Context> for Token {
    type Rejection = Refusal;

    /// npm's `bitly` leaves out the word `Bearer`.
    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, Refusal> {
        let value = parts.headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
        let key = value.and_then(|value| value.split_whitespace().last()).ok_or_else(|| {
            let detail = "Send an API key in the header `Authorization: Bearer KEY`.";
            Problem::new(StatusCode::FORBIDDEN, "unauthorized", detail)
        })?;
        Ok(Self(authenticate(context, parts, key).await?))
    }
}

/// A problem, with the field that it is about.
struct Refusal(Problem, Option<Field>);

#[derive(Clone, Copy)]
enum Field {
    Invalid(&'static str),
    OwnLink,
}

impl Refusal {
    fn of_field(field: &'static str, detail: impl Into<String>) -> Self {
        Self(Problem::invalid(detail), Some(Field::Invalid(field)))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let field = match error {
            Error::Destination(InvalidDestination::OwnShortLink) => Some(Field::OwnLink),
            Error::Destination(_) | Error::Unsafe(_) => Some(Field::Invalid("long_url")),
            Error::Alias(_) | Error::AliasTaken | Error::BelowGoLink(_) => {
                Some(Field::Invalid("keyword"))
            }
            _ => None,
        };
        Self(error.into(), field)
    }
}

impl From<InvalidValue> for Refusal {
    fn from(error: InvalidValue) -> Self {
        Self(error.into(), None)
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem, None)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(problem, field) = self;
        let (status, message) = match (problem.status(), field) {
            (_, Some(Field::OwnLink)) => (StatusCode::BAD_REQUEST, "ALREADY_A_BITLY_LINK".into()),
            (_, Some(Field::Invalid(name))) => {
                (StatusCode::BAD_REQUEST, format!("INVALID_ARG_{}", name.to_uppercase()))
            }
            _ if is_missing(&problem) => (StatusCode::NOT_FOUND, "NOT_FOUND".into()),
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => {
                (StatusCode::FORBIDDEN, "FORBIDDEN".into())
            }
            (status @ StatusCode::TOO_MANY_REQUESTS, _) => (status, "RATE_LIMIT_EXCEEDED".into()),
            (status @ StatusCode::SERVICE_UNAVAILABLE, _) => {
                (status, "TEMPORARILY_UNAVAILABLE".into())
            }
            (status, _) => (status, problem.code().to_uppercase()),
        };
        let mut body =
            json!({ "message": message, "resource": "bitlinks", "description": problem.detail() });
        if let Some(Field::Invalid(name)) = field {
            body["errors"] = json!([{ "field": name, "error_code": "invalid" }]);
        }
        (status, problem.retry_after(), Json(body)).into_response()
    }
}

fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H:%M:%S+0000").to_string()
}
