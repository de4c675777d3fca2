//! An OpenAPI operation: one method of one path.

use serde_json::Value;

use super::{Field, RichText, Schema, entries, example, items, text};

const METHODS: [&str; 5] = ["post", "get", "put", "patch", "delete"];

pub(super) struct Operation<'a> {
    pub id: &'a str,
    pub group: &'a str,
    pub method: String,
    pub path: &'a str,
    pub summary: &'a str,
    pub description: RichText,
    pub parameters: Vec<Field<'a>>,
    pub body: Vec<Field<'a>>,
    pub responses: Vec<Outcome<'a>>,
    pub command: String,
}

pub(super) struct Outcome<'a> {
    pub status: &'a str,
    pub description: RichText,
    /// The possible bodies: each is a schema, or a media type that is not JSON.
    pub content: RichText,
}

impl<'a> Operation<'a> {
    pub fn all_in(document: &'a Value) -> Vec<Self> {
        (entries(&document["paths"]))
            .flat_map(|(path, item)| METHODS.map(|method| (method, path, item.get(method))))
            .filter_map(|(method, path, value)| Some(Self::new(document, method, path, value?)))
            .collect()
    }

    fn new(document: &'a Value, method: &str, path: &'a str, value: &'a Value) -> Self {
        let schema_of = |holder: &'a Value| Schema { value: &holder["schema"], document };
        let body = value["requestBody"]["content"].get("application/json").map(schema_of);
        let takes_file = value["requestBody"]["content"].get("application/octet-stream").is_some();
        let parameters = items(&value["parameters"]).iter().map(|parameter| {
            let schema = schema_of(parameter);
            Field {
                place: text(&parameter["in"]),
                description: RichText::from_markdown(text(&parameter["description"])),
                ..schema.as_field(text(&parameter["name"]), parameter["required"] == true)
            }
        });
        let responses = entries(&value["responses"]).map(|(status, response)| {
            let content = entries(&response["content"]).map(|(media_type, content)| {
                if media_type.ends_with("json") {
                    schema_of(content).kind()
                } else {
                    RichText::code(media_type)
                }
            });
            Outcome {
                status: if status == "default" { "other" } else { status },
                description: RichText::from_markdown(text(&response["description"])),
                content: RichText::joined(content, " or "),
            }
        });
        let file = takes_file.then_some(match path {
            "/api/v1/images" => "picture.png",
            "/api/v1/edge/clicks" => "clicks.jsonl",
            _ => "links.csv",
        });
        let (method, server) = (method.to_uppercase(), text(&document["servers"][0]["url"]));
        Self {
            id: text(&value["operationId"]),
            group: text(&value["tags"][0]),
            summary: text(&value["summary"]),
            description: RichText::from_markdown(text(&value["description"])),
            parameters: parameters.collect(),
            body: body.map(|body| body.resolved().fields()).unwrap_or_default(),
            responses: responses.collect(),
            command: example::command(&method, server, path, body, file),
            method,
            path,
        }
    }
}
