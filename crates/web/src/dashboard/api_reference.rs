//! The API reference, rendered from the OpenAPI document. Like the document, it is public.

mod example;
mod operation;
mod schema;

use askama::Template;
use axum::response::Response;
use operation::Operation;
use schema::{Field, Fragment, RichText, Schema};
use serde_json::Value;

use super::{Frame, Section, SignedIn, html};
use crate::{app::Context, server::admission::PublicPage};

/// The other groups follow these in alphabetical order.
const FIRST_GROUPS: [&str; 2] = ["Links", "Clicks"];
const FIRST_PATH: &str = "/api/v1/links";

#[derive(Template)]
#[template(path = "dashboard/api_reference.html")]
struct Reference<'a> {
    frame: Frame,
    server: String,
    groups: Vec<&'a [Operation<'a>]>,
    schemas: Vec<NamedSchema<'a>>,
}

struct NamedSchema<'a> {
    name: &'a str,
    kind: RichText,
    description: RichText,
    fields: Vec<Field<'a>>,
}

pub(super) async fn show(
    context: Context,
    _: PublicPage,
    frame: Frame,
    user: Result<SignedIn, Response>,
) -> Response {
    let document = serde_json::to_value(&context.openapi).unwrap_or_default();
    let mut operations = Operation::all_in(&document);
    operations.sort_by_key(|operation| {
        let rank = FIRST_GROUPS.iter().position(|group| *group == operation.group);
        let is_secondary = !operation.path.starts_with(FIRST_PATH);
        (rank.unwrap_or(FIRST_GROUPS.len()), operation.group, is_secondary)
    });
    let schemas = entries(&document["components"]["schemas"]).map(|(name, value)| {
        let schema = Schema { value, document: &document };
        let (kind, description) = (schema.kind(), schema.description());
        NamedSchema { name, kind, description, fields: schema.fields() }
    });
    html(&Reference {
        frame: user.map_or(frame, |user| user.frame(Section::Api)),
        server: context.service.public_url().to_string(),
        groups: operations.chunk_by(|one, next| one.group == next.group).collect(),
        schemas: schemas.collect(),
    })
}

// These accessors treat a missing value as empty.

fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}
