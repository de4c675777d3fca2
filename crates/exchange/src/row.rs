//! From the cells of a row to its links.

mod places;
mod restrictions;
mod settings;

use hopwell_core::{Arrival, Destination, Domain, InvalidValue, RetiredCode, time};
use jiff::Timestamp;
use places::Hosts;

use crate::{
    DAMAGED, DELETED, MOST_ROW_BYTES,
    columns::{Columns, Field, is_lifetime},
    error::quoted,
    formula,
    record::Cells,
    value::{
        self, count,
        date::{self, Dates, Tense},
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// As a spreadsheet shows it. In JSON it is the item's place from 1, or its line.
    pub number: u64,
    /// Several if it has custom links, and none only if it is `retired`.
    pub links: Result<Vec<Arrival>, InvalidValue>,
    /// Where a bad row with no code would have led. It counts as an occurrence of that, so that
    /// mending it does not take it for a later row.
    pub meant: Option<(Domain, Destination)>,
    pub retired: Option<RetiredCode>,
}

pub(crate) struct RowReader<'a> {
    columns: &'a Columns,
    dates: &'a Dates,
    is_table: bool,
    hosts: Hosts,
}

/// The cells of one row, by their meaning.
struct Fields<'a> {
    columns: &'a Columns,
    dates: &'a Dates,
    is_table: bool,
    cells: &'a Cells,
}

/// A value with the heading that it stands under.
#[derive(Clone, Copy)]
struct Cell<'a> {
    heading: &'a str,
    text: &'a str,
}

impl<'a> RowReader<'a> {
    pub fn new(columns: &'a Columns, dates: &'a Dates, is_table: bool) -> Self {
        Self { columns, dates, is_table, hosts: Hosts::default() }
    }

    pub fn row(&mut self, number: u64, cells: Result<&Cells, InvalidValue>) -> Row {
        let (columns, dates, is_table) = (self.columns, self.dates, self.is_table);
        let row = match cells {
            Ok(cells) => Fields { columns, dates, is_table, cells },
            Err(fault) => return Row { number, links: Err(fault), meant: None, retired: None },
        };
        if row.is_only_a_code(DELETED) {
            let retired = self.retired(&row);
            let links = retired.as_ref().map(|_| Vec::new()).map_err(Clone::clone);
            return Row { number, links, meant: None, retired: retired.ok() };
        }
        let links = self.links(&row);
        let meant = links.is_err().then(|| self.meant(&row)).flatten();
        Row { number, links, meant, retired: None }
    }

    fn retired(&mut self, row: &Fields) -> Result<RetiredCode, InvalidValue> {
        let ((domain, code), _) = row.places(&mut self.hosts)?;
        let code = code.ok_or_else(|| InvalidValue::new("It is a deleted link with no code."))?;
        Ok(RetiredCode { code, domain, is_alias: row.is_set(Field::IsCustom) })
    }

    fn meant(&mut self, row: &Fields) -> Option<(Domain, Destination)> {
        let ((domain, None), _) = row.places(&mut self.hosts).ok()? else { return None };
        Some((domain, Destination::parse(row.get(Field::Destination)?.text).ok()?))
    }

    fn links(&mut self, row: &Fields) -> Result<Vec<Arrival>, InvalidValue> {
        if row.is_only_a_code(DAMAGED) {
            return Err(InvalidValue::new(
                "This link was damaged, so the export has only its code.",
            ));
        }
        let settings = row.settings()?;
        let ((domain, code), others) = row.places(&mut self.hosts)?;
        if settings.bytes() * others.len() > MOST_ROW_BYTES {
            return Err(InvalidValue::new("Its rules are too large for so many custom links."));
        }
        let clicks = row.count(Field::Clicks)?.unwrap_or(0);
        let clicks_taken = match settings.campaign.max_clicks.map(|limit| limit.get()) {
            Some(limit) => (row.count(Field::ClicksLeft)?)
                .map_or(clicks.min(limit), |left| limit.saturating_sub(left)),
            None => 0,
        };
        let mut links = vec![Arrival {
            is_alias: code.is_some() && row.is_set(Field::IsCustom),
            code,
            domain,
            settings,
            restrictions: row.restrictions()?,
            created_at: row.time(Field::CreatedAt, Tense::Past)?.map(time::whole_seconds),
            clicks,
            clicks_taken,
        }];
        for (domain, code) in others {
            links.push(Arrival { code, domain, clicks: 0, ..links[0].clone() });
        }
        Ok(links)
    }
}

impl<'a> Fields<'a> {
    /// The cells of a field that are not empty.
    fn all(&self, field: Field) -> impl Iterator<Item = Cell<'a>> {
        self.columns.of(field).iter().filter_map(move |&column| {
            let text = match self.columns.is_ours {
                // A code that came from elsewhere may start or end with a space.
                true if field == Field::Code => self.cells.exact(column),
                _ => self.cells.get(column),
            };
            let is_guarded = self.columns.is_ours && self.is_table;
            let text = if is_guarded { formula::unguarded(text) } else { text };
            (!text.is_empty()).then(|| Cell { heading: &self.columns.headings[column], text })
        })
    }

    fn get(&self, field: Field) -> Option<Cell<'a>> {
        self.all(field).next()
    }

    /// For a field in which any word may be meant, but for a database's `NULL`.
    fn text(&self, field: Field) -> Option<Cell<'a>> {
        let may_be_null = self.is_table && !self.columns.is_ours;
        self.get(field).filter(|cell| !(may_be_null && value::is_null(cell.text)))
    }

    /// For a field in which "N/A" and its like can only mean that there is no value.
    fn value(&self, field: Field) -> Option<Cell<'a>> {
        self.get(field).filter(|cell| self.columns.is_ours || !value::is_nothing(cell.text))
    }

    /// Whether this is one of our own export's rows with this status, which have no destination.
    fn is_only_a_code(&self, status: &str) -> bool {
        self.has_own_status(status) && self.get(Field::Destination).is_none()
    }

    fn has_own_status(&self, status: &str) -> bool {
        self.columns.is_ours
            && self.all(Field::Status).any(|it| it.text.eq_ignore_ascii_case(status))
    }

    fn is_set(&self, field: Field) -> bool {
        self.all(field).any(|cell| value::flag(cell.text) == Some(true))
    }

    fn count(&self, field: Field) -> Result<Option<u64>, InvalidValue> {
        self.value(field).map(|cell| cell.read(count::parse)).transpose()
    }

    fn time(&self, field: Field, tense: Tense) -> Result<Option<Timestamp>, InvalidValue> {
        let cell = self.get(field).filter(|cell| self.columns.is_ours || !date::is_none(cell.text));
        let read = |cell: Cell| match cell.text.len() < 9 && is_lifetime(cell.heading) {
            true if cell.text.parse::<f64>().is_ok() => {
                cell.read(|_| Err("It is a length of time, with no start. Give the date it ends."))
            }
            _ => cell.read(|text| self.dates.parse(text, tense)),
        };
        cell.map(read).transpose()
    }
}

impl<'a> Cell<'a> {
    /// Adds the heading and the value to a fault.
    fn read<T, Fault: std::fmt::Display>(
        self,
        parse: impl FnOnce(&'a str) -> Result<T, Fault>,
    ) -> Result<T, InvalidValue> {
        parse(self.text).map_err(|fault| {
            InvalidValue(format!("{} is {}. {fault}", quoted(self.heading), quoted(self.text)))
        })
    }
}
