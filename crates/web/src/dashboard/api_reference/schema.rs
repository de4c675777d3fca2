//! Describes a JSON Schema in words.

use serde_json::Value;

use super::{entries, items, text};

const LIMITS: [(&str, &str, &str); 6] = [
    ("minimum", "at least", ""),
    ("maximum", "at most", ""),
    ("maxLength", "at most", " characters"),
    ("minItems", "at least", " items"),
    ("maxItems", "at most", " items"),
    ("default", "by default", ""),
];

#[derive(Clone, Copy)]
pub(super) struct Schema<'a> {
    pub value: &'a Value,
    pub document: &'a Value,
}

/// An object's property, or an operation's parameter.
pub(super) struct Field<'a> {
    pub name: &'a str,
    /// `path`, `query` or `header`; empty for a property.
    pub place: &'a str,
    pub is_required: bool,
    pub kind: RichText,
    pub description: RichText,
}

/// A run of text, which the template escapes piece by piece.
pub(super) struct RichText(pub Vec<Fragment>);

pub(super) enum Fragment {
    Plain(String),
    Code(String),
    SchemaName(String),
}

impl<'a> Schema<'a> {
    pub fn part(self, keyword: &str) -> Self {
        Self { value: &self.value[keyword], ..self }
    }

    /// Follows `$ref`, if the schema has one.
    pub fn resolved(self) -> Self {
        let pointer = text(&self.value["$ref"]).strip_prefix('#');
        let target = pointer.and_then(|pointer| self.document.pointer(pointer));
        Self { value: target.unwrap_or(self.value), ..self }
    }

    /// Returns each property's name, schema and whether it is required, required ones first.
    pub fn properties(self) -> Vec<(&'a str, Self, bool)> {
        let required = items(&self.value["required"]);
        let mut properties: Vec<_> = entries(&self.value["properties"])
            .map(|(name, value)| (name, Self { value, ..self }, required.contains(&name.into())))
            .collect();
        // `required` has the order of the source, which is the order that reads best.
        properties.sort_by_key(|(name, ..)| required.iter().take_while(|r| r != name).count());
        // utoipa puts a flattened struct before the fields of the one that holds it.
        properties.extend(self.each("allOf").rev().flat_map(|part| part.resolved().properties()));
        properties
    }

    pub fn fields(self) -> Vec<Field<'a>> {
        let properties = self.properties().into_iter();
        properties.map(|(name, schema, is_required)| schema.as_field(name, is_required)).collect()
    }

    pub fn as_field(self, name: &'a str, is_required: bool) -> Field<'a> {
        let mut kind = self.kind();
        for (keyword, before, after) in LIMITS {
            if let Some(limit) = self.value.get(keyword).filter(|limit| **limit != 0) {
                kind.0.push(Fragment::Plain(format!(", {before} {limit}{after}")));
            }
        }
        Field { name, place: "", is_required, kind, description: self.description() }
    }

    /// Returns the description. utoipa puts an optional reference's description inside its `oneOf`.
    pub fn description(self) -> RichText {
        let mut holders = [self].into_iter().chain(self.each("oneOf"));
        let description = holders.find_map(|schema| schema.value["description"].as_str());
        RichText::from_markdown(description.unwrap_or_default())
    }

    /// Describes the type, such as "array of Link" or "string (date-time) or null".
    pub fn kind(self) -> RichText {
        if let Some((_, name)) = text(&self.value["$ref"]).rsplit_once('/') {
            return RichText(vec![Fragment::SchemaName(name.to_owned())]);
        }
        let choices: Vec<_> = if let Some(values) = self.value["enum"].as_array() {
            values.iter().map(|value| RichText::code(&value.to_string())).collect()
        } else if let Some(types) = self.value["type"].as_array() {
            types.iter().map(|name| self.of_type(text(name))).collect()
        } else if self.value.get("oneOf").is_some() {
            self.each("oneOf").map(Self::kind).collect()
        } else {
            vec![self.of_type(text(&self.value["type"]))]
        };
        RichText::joined(choices, " or ")
    }

    fn of_type(self, name: &str) -> RichText {
        let holding = |part: Self| RichText::joined([RichText::plain(name), part.kind()], " of ");
        match (name, self.value["format"].as_str()) {
            ("array", _) => holding(self.part("items")),
            ("object", _) if self.value["additionalProperties"].is_object() => {
                holding(self.part("additionalProperties"))
            }
            ("string", Some(format)) => RichText::plain(&format!("string ({format})")),
            ("", _) if self.value.get("allOf").is_some() => RichText::plain("object"),
            ("", _) => RichText::plain("anything"),
            _ => RichText::plain(name),
        }
    }

    fn each(self, keyword: &str) -> impl DoubleEndedIterator<Item = Self> {
        items(&self.value[keyword]).iter().map(move |value| Self { value, ..self })
    }
}

impl RichText {
    /// Parses code spans, which are the only Markdown that the document uses.
    pub fn from_markdown(text: &str) -> Self {
        let kinds = [Fragment::Plain, Fragment::Code].into_iter().cycle();
        let pieces = text.split('`').zip(kinds).filter(|(piece, _)| !piece.is_empty());
        Self(pieces.map(|(piece, kind)| kind(piece.to_owned())).collect())
    }

    pub fn code(text: &str) -> Self {
        Self(vec![Fragment::Code(text.to_owned())])
    }

    fn plain(text: &str) -> Self {
        Self(vec![Fragment::Plain(text.to_owned())])
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, between: &str) -> Self {
        let with_joint = |part: Self| Self::plain(between).0.into_iter().chain(part.0);
        Self(parts.into_iter().flat_map(with_joint).skip(1).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
