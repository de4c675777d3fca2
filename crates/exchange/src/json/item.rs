//! From one JSON value to the cells of a row.

use std::collections::HashMap;

use hopwell_core::InvalidValue;
use serde_json::value::RawValue;

use super::object::{cause, fields, text_of};
use crate::{
    MOST_COLUMNS, Unreadable,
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
