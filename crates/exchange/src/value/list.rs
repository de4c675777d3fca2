//! Parses a cell that holds a list.

use std::borrow::Cow;

use hopwell_core::InvalidValue;
use serde_json::Value;

pub(crate) const SEPARATORS: [char; 3] = [',', ';', '|'];
/// The keys under which an object in a list has its text.
const KEYS: [&str; 8] = ["name", "tag", "title", "label", "slug", "value", "link", "url"];
/// This is far more than any valid list needs, and small enough to keep in memory.
const MAX_BYTES: usize = 64 << 10;

/// Parses a JSON array, or text with separators.
pub(crate) fn parse(cell: &str) -> Result<Vec<Cow<'_, str>>, InvalidValue> {
    if cell.len() > MAX_BYTES {
        return Err(InvalidValue::new("The list is too long."));
    }
    if cell.starts_with('[')
        && let Ok(items) = serde_json::from_str::<Vec<Value>>(cell)
    {
        let items = items.iter().filter(|item| !item.is_null());
        let texts: Option<_> = items.map(|item| text_of(item).map(Cow::Owned)).collect();
        return texts.ok_or_else(|| InvalidValue::new("An item of the list has no name."));
    }
    // Python writes a list as `['a', 'b']`, and PostgreSQL as `{a,b}`.
    let inside = match cell.as_bytes() {
        [b'[', b'\'', .., b'\'', b']'] | [b'{', .., b'}'] => Some(&cell[1..cell.len() - 1]),
        _ => None,
    };
    let quotes: &[char] = if inside.is_some() { &['\'', '"'] } else { &[] };
    let items = inside.unwrap_or(cell).split(SEPARATORS).map(|it| it.trim().trim_matches(quotes));
    Ok(items.filter(|item| !item.is_empty()).map(Cow::Borrowed).collect())
}

fn text_of(item: &Value) -> Option<String> {
    match item {
        Value::String(text) => Some(text.clone()),
        Value::Object(members) => KEYS.iter().find_map(|&key| text_of(members.get(key)?)),
        Value::Number(_) | Value::Bool(_) => Some(item.to_string()),
        Value::Null | Value::Array(_) => None,
    }
}
