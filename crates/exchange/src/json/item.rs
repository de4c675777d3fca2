//! From one JSON value to the cells of a row.

use std::{borrow::Cow, collections::HashMap, fmt};

use hopwell_core::InvalidValue;
use serde::{
    Deserializer as _,
    de::{MapAccess, Visitor},
};
use serde_json::{Deserializer, value::RawValue};

use crate::{
    MOST_COLUMNS, Unreadable, columns,
    error::Halt,
    record::{Cells, Visit},
};

/// Stands for the key that an item has in an object of links.
pub(crate) const KEY_HEADING: &str = "(key)";
/// A longer key is data, and no name of ours.
const MOST_KEY_BYTES: usize = 200;

pub(super) struct Items<'a, 'visit> {
    headings: &'a mut Vec<String>,
    columns: HashMap<String, usize>,
    /// The column of each key of the last item. The next one nearly always has the same.
    usual: Vec<usize>,
    cells: Cells,
    visit: Visit<'visit>,
}

impl<'a, 'visit> Items<'a, 'visit> {
    pub fn new(headings: &'a mut Vec<String>, visit: Visit<'visit>) -> Self {
        let columns = headings.iter().cloned().zip(0..).collect();
        Self { headings, columns, usual: Vec::new(), cells: Cells::default(), visit }
    }

    pub fn visit(&mut self, number: u64, key: Option<&str>, item: &str) -> Result<(), Halt> {
        self.cells.clear();
        let mut place = 0;
        let mut set = |heading: &str, value: &str| {
            if let Some(column) = self.column(place, heading) {
                self.cells.set(column, value);
                place += 1;
            }
        };
        if let Some(key) = key {
            set(KEY_HEADING, key);
        }
        let outcome = if item.starts_with('{') {
            fields(item, &mut |heading, value| set(heading, &text_of(value)))
                .map_err(|fault| format!("The line is not valid JSON: {}.", cause(&fault)))
        } else if item.starts_with('"') && serde_json::from_str::<&RawValue>(item).is_ok() {
            set("url", &text_of(item));
            Ok(())
        } else {
            Err("It is not a JSON object.".to_owned())
        };
        if self.headings.len() > MOST_COLUMNS {
            return Err(Halt::from(Unreadable::because(format!(
                "The links have more than {MOST_COLUMNS} different keys. Leave out those that are \
                 not needed."
            ))));
        }
        match outcome {
            Ok(()) => (self.visit)(number, self.headings, Ok(&self.cells)),
            Err(fault) => self.fail(number, InvalidValue(fault)),
        }
    }

    pub fn fail(&mut self, number: u64, fault: InvalidValue) -> Result<(), Halt> {
        (self.visit)(number, self.headings, Err(fault))
    }

    fn column(&mut self, place: usize, heading: &str) -> Option<usize> {
        if let Some(&usual) = self.usual.get(place)
            && self.headings[usual] == heading
        {
            return Some(usual);
        }
        let column = match self.columns.get(heading) {
            Some(&column) => column,
            None if heading.len() > MOST_KEY_BYTES || self.headings.len() > MOST_COLUMNS => {
                return None;
            }
            None => {
                self.columns.insert(heading.to_owned(), self.headings.len());
                self.headings.push(heading.to_owned());
                self.headings.len() - 1
            }
        };
        match self.usual.get_mut(place) {
            Some(usual) => *usual = column,
            None => self.usual.push(column),
        }
        Some(column)
    }
}

/// Gives each heading of an object with its value as JSON. An object that groups fields gives its
/// members in its place, as `meta.validUntil`.
pub(super) fn fields(object: &str, each: &mut dyn FnMut(&str, &str)) -> serde_json::Result<()> {
    let mut heading = String::new();
    members(object, |key, value| {
        if !(value.starts_with('{') && columns::is_group(key)) {
            return each(key, value);
        }
        // It was checked as a part of its parent.
        _ = members(value, |inner, value| {
            heading.clear();
            heading.extend([key, ".", inner]);
            each(&heading, value);
        });
    })
}

fn members(object: &str, each: impl FnMut(&str, &str)) -> serde_json::Result<()> {
    let mut parser = Deserializer::from_str(object);
    parser.deserialize_map(Members(each))?;
    parser.end()
}

struct Members<Each>(Each);

impl<'de, Each: FnMut(&str, &str)> Visitor<'de> for Members<Each> {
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

/// A valid value as a cell: a string without its quoting, nothing for `null`, and else as written.
pub(super) fn text_of(value: &str) -> Cow<'_, str> {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        Some(_) => {
            Deserializer::from_str(value).deserialize_bytes(Lossy).unwrap_or_default().into()
        }
        None if value == "null" => "".into(),
        None => value.into(),
    }
}

/// Reads a string that may have been cut in the middle of an emoji.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<Fault>(self, bytes: &[u8]) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Without the line and column, which count from the start of the value and would mislead.
pub(super) fn cause(fault: &serde_json::Error) -> String {
    let message = fault.to_string();
    message.split(" at line ").next().unwrap_or_default().to_owned()
}
