//! Errors, as Shlink's problem documents.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use hopwell_core::{InvalidValue, LinkKey};
use hopwell_service::Error;
use serde_json::{Value, json};

use crate::{
    compat::is_missing,
    problem::{MEDIA_TYPE, Problem},
};

pub(super) struct Refusal {
    problem: Box<Problem>,
    status: StatusCode,
    /// The end of the problem's type.
    kind: &'static str,
    /// An object with the further fields that the type has.
    fields: Value,
}

impl Refusal {
    pub fn new(status: StatusCode, kind: &'static str, detail: impl Into<String>) -> Self {
        Self { kind, ..Problem::new(status, kind, detail).into() }
    }

    pub fn invalid(field: &str, detail: impl Into<String>) -> Self {
        Self::from(Problem::invalid(detail)).with("invalidElements", json!([field]))
    }

    pub fn unsupported(kind: &'static str, detail: &str) -> Self {
        Self::new(StatusCode::NOT_IMPLEMENTED, kind, detail)
    }

    pub fn no_key(place: &str) -> Self {
        let detail = format!("Send an API key in {place}.");
        Self::new(StatusCode::UNAUTHORIZED, "missing-authentication", detail)
    }

    pub fn no_such_route() -> Self {
        Self::new(StatusCode::NOT_FOUND, "not-found", "Shlink's API has no such route.")
    }

    pub fn wrong_method() -> Self {
        let detail = "This route does not take this method.";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method-not-allowed", detail)
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields[name] = value.into();
        self
    }

    /// Names the link, if it is the link that was not found.
    pub fn about(self, key: &LinkKey) -> Self {
        match self.kind {
            "short-url-not-found" => {
                self.with("shortCode", key.code.as_str()).with("domain", key.domain.host())
            }
            _ => self,
        }
    }

    pub fn plain_text(self) -> Response {
        (self.status, self.problem.retry_after(), self.problem.detail().to_owned()).into_response()
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        let (status, kind) = match problem.status() {
            _ if is_missing(&problem) => (StatusCode::NOT_FOUND, "short-url-not-found"),
            status @ StatusCode::UNAUTHORIZED => (status, "invalid-api-key"),
            status @ StatusCode::BAD_REQUEST => (status, "invalid-data"),
            _ if problem.code() == "alias_taken" => (StatusCode::BAD_REQUEST, "non-unique-slug"),
            status => (status, problem.code()),
        };
        let fields =
            if kind == "invalid-data" { json!({ "invalidElements": [] }) } else { json!({}) };
        Self { problem: Box::new(problem), status, kind, fields }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match &error {
            Error::Destination(_) | Error::Unsafe(_) => Self::invalid("longUrl", error.to_string()),
            Error::Alias(_) => Self::invalid("customSlug", error.to_string()),
            Error::Setting(setting) => {
                let field = match setting.field() {
                    "starts_at" => "validSince",
                    "expires_at" => "validUntil",
                    _ => "redirectRules",
                };
                Self::invalid(field, setting.message(field))
            }
            Error::NotFound("tag") => {
                Self::new(StatusCode::NOT_FOUND, "tag-not-found", error.to_string())
            }
            Error::NotFound("domain") => {
                Self::new(StatusCode::NOT_FOUND, "domain-not-found", error.to_string())
            }
            _ => Problem::from(error).into(),
        }
    }
}

impl From<InvalidValue> for Refusal {
    fn from(error: InvalidValue) -> Self {
        Problem::from(error).into()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, retry_after, kind) =
            (self.status, self.problem.retry_after(), self.kind.replace('_', "-"));
        let detail = self.problem.detail().to_owned();
        let document = (self.with("type", format!("https://shlink.io/api/error/{kind}")))
            .with("title", status.canonical_reason())
            .with("status", status.as_u16())
            .with("detail", detail);
        (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], retry_after, Json(document.fields))
            .into_response()
    }
}
