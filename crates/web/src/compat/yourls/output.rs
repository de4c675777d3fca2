//! Answers and errors, in the three formats.

use axum::{
    Json,
    http::{HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
};
use hopwell_core::{InvalidDestination, InvalidValue};
use hopwell_service::Error;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::{compat::is_missing, problem::Problem};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Xml,
    Simple,
}

impl Format {
    pub const ALL: [(&str, Self); 3] =
        [("json", Self::Json), ("xml", Self::Xml), ("simple", Self::Simple)];
}

pub(super) struct Output {
    status: StatusCode,
    retry_after: Option<[(HeaderName, u64); 1]>,
    fields: Value,
    /// The whole answer in the format `simple`.
    simple: String,
}

/// A problem, with the `code` that YOURLS has for it.
pub(super) struct Refusal(Problem, Option<&'static str>);

impl Output {
    pub fn success(fields: Value, simple: &str) -> Self {
        let output =
            Self { status: StatusCode::OK, retry_after: None, fields, simple: simple.into() };
        output.with([("message", "success"), ("statusCode", "200")])
    }

    pub fn added(self, message: String) -> Self {
        self.with([("status", "success"), ("code", ""), ("errorCode", ""), ("message", &message)])
    }

    pub fn already_there(self, message: String) -> Self {
        self.failed("error:url", "400", &message)
    }

    fn failed(self, code: &str, status: &str, message: &str) -> Self {
        let codes = self.with([("code", code), ("errorCode", status), ("statusCode", status)]);
        codes.with([("status", "fail"), ("message", message)])
    }

    fn with<const N: usize>(mut self, fields: [(&str, &str); N]) -> Self {
        fields.into_iter().for_each(|(name, value)| self.fields[name] = value.into());
        self
    }

    pub fn response(self, format: Format) -> Response {
        let fields = InNumberedOrder(&self.fields);
        // The `yourls` package recognises a taken keyword only under a 200, as older servers sent it.
        let is_told_by_code = format != Format::Simple && self.fields["code"] == "error:keyword";
        let status = if is_told_by_code { StatusCode::OK } else { self.status };
        let body = match format {
            Format::Json => Json(fields).into_response(),
            Format::Simple => self.simple.into_response(),
            Format::Xml => {
                let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
                write_element(&mut xml, "root", &self.fields);
                ([(header::CONTENT_TYPE, "application/xml; charset=utf-8")], xml).into_response()
            }
        };
        (status, self.retry_after, body).into_response()
    }
}

impl Refusal {
    pub fn into_output(self) -> Output {
        let Self(problem, code) = self;
        let (status, usual_code, message) = match problem.status() {
            _ if is_missing(&problem) => {
                (StatusCode::NOT_FOUND, "error:notfound", "Error: short URL not found")
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                (StatusCode::FORBIDDEN, "error:auth", problem.detail())
            }
            StatusCode::CONFLICT => (StatusCode::BAD_REQUEST, "error:keyword", problem.detail()),
            status @ StatusCode::TOO_MANY_REQUESTS => (status, "error:flood", problem.detail()),
            status if status.is_server_error() => (status, "error:db", problem.detail()),
            status => (status, "error:request", problem.detail()),
        };
        // `pyourls3` takes the part after this prefix.
        let message = match status {
            StatusCode::FORBIDDEN => format!("Error: {message}"),
            _ => message.to_owned(),
        };
        let simple = if status == StatusCode::NOT_FOUND { "not found" } else { &message };
        let output = Output {
            status,
            retry_after: problem.retry_after(),
            fields: json!({}),
            simple: simple.into(),
        };
        output.failed(code.unwrap_or(usual_code), status.as_str(), &message)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Destination(InvalidDestination::OwnShortLink | InvalidDestination::Loop) => {
                Some("error:noloop")
            }
            Error::Destination(_) => Some("error:nourl"),
            Error::Unsafe(_) => Some("error:spam"),
            Error::Alias(_) => Some("error:keyword"),
            _ => None,
        };
        Self(error.into(), code)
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

/// Clients go through `link_1` to `link_10` in the order in which they are written.
struct InNumberedOrder<'a>(&'a Value);

fn in_order(fields: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|(name, _)| name.strip_prefix("link_").map(str::len));
    fields
}

impl Serialize for InNumberedOrder<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Value::Object(fields) = self.0 else { return self.0.serialize(to) };
        to.collect_map(in_order(fields).into_iter().map(|(name, value)| (name, Self(value))))
    }
}

/// Every name is our own, so only the values need escaping.
fn write_element(xml: &mut String, name: &str, value: &Value) {
    xml.extend(["<", name, ">"]);
    match value {
        Value::Object(fields) => {
            in_order(fields).into_iter().for_each(|(name, value)| write_element(xml, name, value));
        }
        Value::String(text) => text.chars().for_each(|character| match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'.. => xml.push(character),
            _ => xml.push(char::REPLACEMENT_CHARACTER),
        }),
        other => xml.push_str(&other.to_string()),
    }
    xml.extend(["</", name, ">"]);
}
