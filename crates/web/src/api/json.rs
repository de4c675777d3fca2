//! Parses JSON bodies, with errors that name the field. The content type is ignored, which is safe
//! because another site's form cannot send a bearer key.

use hopwell_core::{Domain, InvalidValue};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// Parses a small JSON object.
pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, InvalidValue> {
    // An untyped pass tells malformed JSON from a bad field, and applies the limit on nesting.
    if let Err(error) = serde_json::from_slice::<Value>(json) {
        return Err(InvalidValue(match error.to_string() {
            cause if cause.starts_with("recursion") => "JSON may be nested 127 levels deep.".into(),
            cause => format!("The body is not valid JSON: {cause}."),
        }));
    }
    parse_typed(json)
}

/// Parses an object without building a `Value`, which could take far more memory than the text.
pub(super) fn parse_typed<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, InvalidValue> {
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(InvalidValue::new("The body must be a JSON object."));
    }
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let value = naming_the_field(&mut deserializer)?;
    deserializer.end().map_err(|error| InvalidValue(format!("The body has {error}.")))?;
    Ok(value)
}

/// Parses what is left of an object after some fields were taken out of it.
pub(super) fn from_fields<T: DeserializeOwned>(
    fields: Map<String, Value>,
) -> Result<T, InvalidValue> {
    naming_the_field(Value::Object(fields))
}

fn naming_the_field<'a, T: Deserialize<'a>>(
    json: impl Deserializer<'a>,
) -> Result<T, InvalidValue> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let place = match error.path().to_string() {
            root if root == "." => "the body".into(),
            path => format!("`{path}`"),
        };
        InvalidValue(format!("Cannot read {place}: {}.", error.inner()))
    })
}

/// Hashes a request's JSON documents, ignoring their spacing and the order of their fields.
pub(super) fn fingerprint<'a>(
    operation: &str,
    domain: Option<&Domain>,
    documents: impl IntoIterator<Item = &'a [u8]>,
) -> [u8; 32] {
    let domain = domain.map_or("", Domain::as_stored);
    let mut hash = Sha256::new_with_prefix(format!("{operation}{domain}\n"));
    for document in documents {
        let is_small = document.len() <= super::body::MAX_BODY_BYTES;
        match is_small.then(|| serde_json::from_slice::<Value>(document)) {
            Some(Ok(mut value)) => {
                value.sort_all_objects();
                hash.update(value.to_string());
            }
            _ => hash.update(document),
        }
        hash.update("\n");
    }
    hash.finalize().into()
}

/// With `#[serde(default)]`, tells a field that is `null` from one that is absent.
pub(crate) fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Reads a field of a merge patch, in which `null` brings back the default.
pub(super) fn replacement<T, U: Default>(
    field: Option<Option<T>>,
    parse: impl FnOnce(T) -> Result<U, InvalidValue>,
) -> Result<Option<U>, InvalidValue> {
    field.map(|value| value.map_or_else(|| Ok(U::default()), parse)).transpose()
}
