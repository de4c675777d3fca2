//! Reads a link's creation, start and expiry times.

use hopwell_core::InvalidValue;
use jiff::Timestamp;

use super::{Cell, Fields};
use crate::{
    columns::{Field, is_lifetime},
    error::quoted,
    value::date::{self, Role},
};

impl Fields<'_> {
    /// Reads one time. If the file has several columns for it, those that a row fills must agree.
    pub(super) fn time(&self, field: Field, role: Role) -> Result<Option<Timestamp>, InvalidValue> {
        let (mut found, mut lifetime) = (None::<(Cell, Timestamp)>, None);
        let has_date = |cell: &Cell| self.columns.is_own_export() || !date::is_none(cell.text);
        let clock = self.all(field).find(|cell| date::is_time_of_day(cell.text));
        for cell in self.all(field).filter(has_date).filter(|it| !date::is_time_of_day(it.text)) {
            let is_small_number = cell.text.len() < 9 && cell.text.parse::<f64>().is_ok();
            if is_lifetime(cell.heading) && (is_small_number || !date::is_date(cell.text)) {
                lifetime = Some(cell);
                continue;
            }
            let whole = clock.filter(|_| !cell.text.contains(':'));
            let whole = whole.map(|clock| format!("{} {}", cell.text, clock.text));
            let dates = &self.dates[cell.column];
            let time = cell.read(|text| dates.parse(whole.as_deref().unwrap_or(text), role))?;
            let (first, first_time) = *found.get_or_insert((cell, time));
            if time != first_time {
                let (heading, text) = (quoted(cell.heading), quoted(cell.text));
                let remark = format!("But {heading} is {text}. Remove one of the two.");
                return Err(InvalidValue(first.described(remark)));
            }
        }
        match (found, lifetime, clock.filter(has_date)) {
            (None, _, Some(cell)) => cell.read(|_| Err("It is a time of day, with no date.")),
            (None, Some(cell), _) => {
                cell.read(|_| Err("It is a length of time, with no start. Give the date it ends."))
            }
            _ => Ok(found.map(|(_, time)| time)),
        }
    }
}
