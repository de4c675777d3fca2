//! Flattens one JSON object into headings and values.

use std::{borrow::Cow, fmt};

use serde::{
    Deserializer as _,
    de::{MapAccess, Visitor},
};
use serde_json::{Deserializer, value::RawValue};

use crate::{
    columns::{self, Meaning},
    value::address,
    window::UNDECODED,
};

/// Calls `each` with every heading and its raw JSON value. A nested group of fields is flattened,
/// as in `meta.validUntil`. From a nested object that holds a destination, only the addresses are
/// taken.
pub(super) fn fields(object: &str, each: &mut dyn FnMut(&str, &str)) -> serde_json::Result<()> {
    let mut heading = String::new();
    members(object, |key, value| {
        if !value.starts_with('{') {
            return each(key, value);
        }
        if let Some(value) = without_type(value) {
            return each(key, value);
        }
        let is_group = columns::is_group(key);
        if !is_group && !holds_destination(key, value) {
            return each(key, value);
        }
        // This cannot fail, because the value was validated with its parent.
        _ = members(value, |inner, value| {
            if is_group || address::is_anywhere_in(value.as_bytes()) {
                heading.clear();
                heading.extend([key, ".", inner]);
                each(&heading, value);
            }
        });
    })
}

/// Unwraps MongoDB's extended JSON, such as `{"$date": …}` and `{"$numberLong": …}`.
fn without_type(object: &str) -> Option<&str> {
    let unwrapped = |object| {
        let mut inner = None;
        if str::strip_prefix(object, '{')?.trim_start().starts_with("\"$") {
            members(object, |_, value| inner = Some(value)).ok()?;
        }
        inner
    };
    unwrapped(object).map(|value| unwrapped(value).unwrap_or(value))
}

/// Whether this nested object holds a link's destination, without being a link itself.
fn holds_destination(key: &str, object: &str) -> bool {
    let is_other_field = || Meaning::of(key).is_some_and(|meaning| !meaning.may_be_destination());
    if !object.contains("http") || columns::is_wrapper(key) || is_other_field() {
        return false;
    }
    let (mut has_destination, mut has_code) = (false, false);
    let read = members(object, |inner, value| {
        let Some(meaning) = Meaning::of(inner) else { return };
        has_code |= meaning.is_plainly_code();
        has_destination |= meaning.may_be_destination() && address::has_scheme(&text_of(value));
    });
    read.is_ok() && has_destination && !has_code
}

fn members<'a>(object: &'a str, each: impl FnMut(&str, &'a str)) -> serde_json::Result<()> {
    let mut parser = Deserializer::from_str(object);
    parser.deserialize_map(Members(each))?;
    parser.end()
}

struct Members<Each>(Each);

impl<'de, Each: FnMut(&str, &'de str)> Visitor<'de> for Members<Each> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'de>>(mut self, mut map: Map) -> Result<(), Map::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.0(&text_of(key.get()), value.get());
        }
        Ok(())
    }
}

/// Converts a valid JSON value to a cell. A string is unquoted, `null` becomes empty, and anything
/// else stays as written.
pub(super) fn text_of(value: &str) -> Cow<'_, str> {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        // Only a lone surrogate can fail here. It is treated like an undecodable byte.
        Some(_) => serde_json::from_str(value).unwrap_or_else(|_| UNDECODED.to_string()).into(),
        None if value == "null" => "".into(),
        None => value.into(),
    }
}

/// Returns the error's message without the line and column, which are relative to the value and
/// would mislead.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.split(" at line ").next().unwrap_or_default().to_owned()
}
