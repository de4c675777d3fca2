//! An example `curl` command for each operation.

use serde_json::{Value, json};

use super::{Schema, items};

/// The document's examples use this address, which is replaced with the server's own.
const EXAMPLE_SERVER: &str = "https://sho.rt";

/// Builds the command, with shell variables such as `$CODE` for the key and the path's parameters.
pub(super) fn command(
    method: &str,
    server: &str,
    path: &str,
    body: Option<Schema>,
    file: Option<&str>,
) -> String {
    let segments: Vec<_> = (path.split('/'))
        .map(|segment| match segment.strip_prefix('{') {
            Some(name) => format!("${}", name.trim_end_matches('}').to_uppercase()),
            None => segment.to_owned(),
        })
        .collect();
    let method = if method == "GET" { String::new() } else { format!("-X {method} ") };
    let mut lines = vec![
        format!("curl {method}\"{server}{}\"", segments.join("/")),
        "-H \"Authorization: Bearer $HOPWELL_KEY\"".to_owned(),
    ];
    if let Some(body) = body {
        lines.push("-H 'Content-Type: application/json'".to_owned());
        let body = value(body).to_string().replace(EXAMPLE_SERVER, server);
        lines.push(format!("-d '{}'", body.replace('\'', r"'\''")));
    }
    lines.extend(file.map(|name| format!("--data-binary @{name}")));
    lines.join(" \\\n  ")
}

/// Builds an example value. An object gets the fields that are required or have an example.
fn value(schema: Schema) -> Value {
    let schema = schema.resolved();
    if let Some(example) = schema.value.get("example").or(items(&schema.value["enum"]).first()) {
        return example.clone();
    }
    match schema.value["type"].as_str() {
        Some("array") => json!([value(schema.part("items"))]),
        Some("string") => json!("text"),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ => (schema.properties().into_iter())
            .filter(|(_, field, is_required)| *is_required || field.value.get("example").is_some())
            .map(|(name, field, _)| (name, value(field)))
            .collect(),
    }
}
