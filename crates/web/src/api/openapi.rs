//! The parts of the OpenAPI document that do not come from the handlers' annotations.

use hopwell_core::PublicUrl;
use utoipa::{
    OpenApi,
    openapi::{
        self, Content, ObjectBuilder, Ref, RefOr, Response, Server, Type,
        path::Operation,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use crate::{
    edge_log::Line,
    problem::{self, Problem},
};

/// The allowed values of parameters that handlers take as text, in order to give their own error
/// messages. Each row has a part of the operation's id, the parameter's name, and its values.
const CHOICES: [(&str, &str, &str); 6] = [
    (
        "",
        "status",
        "active scheduled paused needs_password expired used_up quarantined blocked in_bin",
    ),
    ("", "sort", "newest clicks"),
    ("", "interval", "minute hour day month"),
    ("export", "format", "csv jsonl"),
    ("", "date_order", "dmy mdy"),
    ("User", "links", "delete"),
];

#[derive(OpenApi)]
#[openapi(
    info(title = "Hopwell", description = "Shortens links, and counts who follows them."),
    components(schemas(Problem, Line)),
    security(("api_key" = []))
)]
struct Base;

pub(super) fn document(paths: openapi::OpenApi, public_url: &PublicUrl) -> openapi::OpenApi {
    let mut document = Base::openapi().merge_from(paths);
    document.servers = Some(vec![Server::new(public_url.to_string())]);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("api_key", bearer);

    let items = document.paths.paths.values_mut();
    let operations = items.flat_map(|item| {
        [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
    });
    for operation in operations.flatten() {
        list_choices(operation);
        let responses = &mut operation.responses.responses;
        responses.insert("default".into(), Response::new("Any other refusal").into());
        for (status, response) in responses {
            let RefOr::T(Response { content, .. }) = response else { continue };
            let is_usual = |kind: &String| kind == "application/json" || kind.starts_with("text/");
            let (media_type, schema) = match status.starts_with('2') {
                false => (problem::MEDIA_TYPE, "Problem"),
                // Generators know few media types, and would leave out a PNG or a ZIP file.
                true if !content.is_empty() && !content.keys().any(is_usual) => {
                    ("application/octet-stream", "Binary")
                }
                true => continue,
            };
            content.insert(
                media_type.into(),
                Content::new(Some(Ref::from_schema_name(schema))).into(),
            );
        }
    }
    document
}

fn list_choices(operation: &mut Operation) {
    let id = operation.operation_id.as_deref().unwrap_or_default();
    for parameter in operation.parameters.iter_mut().flatten() {
        let RefOr::T(parameter) = parameter else { continue };
        let choices = CHOICES.iter().find(|it| id.contains(it.0) && it.1 == parameter.name);
        if let Some((_, _, values)) = choices {
            let text = ObjectBuilder::new().schema_type(Type::String);
            parameter.schema = Some(text.enum_values(Some(values.split(' '))).into());
        }
    }
}
