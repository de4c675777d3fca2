//! Whether a file puts the day or the month first.

use super::written::Written;
use crate::{DateOrder, Unreadable, error::quoted};

/// The first date of each kind in a column.
#[derive(Default)]
pub(crate) struct Evidence {
    day_first: Option<Sighting>,
    month_first: Option<Sighting>,
    either: Option<Sighting>,
}

struct Sighting {
    row: u64,
    /// Quoted.
    value: String,
}

impl Evidence {
    pub fn see(&mut self, row: u64, cell: &str) {
        // Nearly every file starts its dates with the year, or is in Unix time.
        if cell.as_bytes().first_chunk::<4>().is_some_and(|it| it.iter().all(u8::is_ascii_digit)) {
            return;
        }
        let kind = match Written::parse(cell).and_then(|date| date.open_pair()) {
            Some((13..=31, 1..=12)) => &mut self.day_first,
            Some((1..=12, 13..=31)) => &mut self.month_first,
            Some((first @ 1..=12, second @ 1..=12)) if first != second => &mut self.either,
            _ => return,
        };
        kind.get_or_insert_with(|| Sighting { row, value: quoted(cell) });
    }

    /// Weighs the columns, each given with whether it is read.
    pub fn settle<'a>(
        columns: impl Iterator<Item = (&'a Self, bool)> + Clone,
        hint: Option<DateOrder>,
    ) -> Result<Option<DateOrder>, Unreadable> {
        let first = |kind: fn(&Self) -> &Option<Sighting>, among_all: bool| {
            let columns = columns.clone().filter(|&(_, is_read)| is_read || among_all);
            columns.filter_map(|(column, _)| kind(column).as_ref()).min_by_key(|seen| seen.row)
        };
        let is_needed = [first(|it| &it.day_first, false), first(|it| &it.month_first, false)]
            .iter()
            .any(Option::is_some);
        let either = first(|it| &it.either, false);
        match (first(|it| &it.day_first, true), first(|it| &it.month_first, true), either) {
            _ if hint.is_some() => Ok(hint),
            (Some(_), None, _) => Ok(Some(DateOrder::DayFirst)),
            (None, Some(_), _) => Ok(Some(DateOrder::MonthFirst)),
            _ if !is_needed && either.is_none() => Ok(None),
            (Some(day), Some(month), _) => Err(Unreadable::because(format!(
                "The dates disagree: {} in row {} has the day first, and {} in row {} the month. \
                 Correct them, or set `date_order` to dmy or mdy, and the rows that do not fit \
                 will be reported.",
                day.value, day.row, month.value, month.row,
            ))),
            (None, None, None) => Ok(None),
            (None, None, Some(Sighting { row, value })) => Err(Unreadable::because(format!(
                "The date {value} in row {row} is ambiguous, and no other date shows whether the \
                 day or the month comes first. Write the dates as 2025-03-04, or set `date_order` \
                 to dmy or mdy."
            ))),
        }
    }
}
