//! Infers whether a file's dates put the day, the month or the year first.

use super::{
    Orders,
    written::{NumericDate, Written},
};
use crate::{DateOrder, Unreadable, error::quoted};

#[derive(Clone, Copy)]
enum Sign {
    DayFirst,
    MonthFirst,
    Either,
    DottedDayFirst,
    DottedMonthFirst,
    /// A date such as 28-03-04, which may be in 2028 or in 2004.
    MaybeYearFirst,
    NotYearFirst,
}

/// The first date in a column that gave each sign.
#[derive(Default)]
pub(crate) struct Evidence([Option<Example>; Sign::NotYearFirst as usize + 1]);

struct Example {
    row: u64,
    /// The date, quoted for a message.
    value: String,
}

impl Evidence {
    pub fn see(&mut self, row: u64, cell: &str) {
        // Most dates start with a four-digit year or are Unix times, and say nothing of the order.
        if cell.as_bytes().first_chunk::<4>().is_some_and(|it| it.iter().all(u8::is_ascii_digit)) {
            return;
        }
        let Some(date) = Written::parse(cell).and_then(|date| date.numeric()) else { return };
        for sign in [day_or_month(&date), year(&date)].into_iter().flatten() {
            self.0[sign as usize].get_or_insert_with(|| Example { row, value: quoted(cell) });
        }
    }

    /// Decides the order from all columns. Each comes with whether it is imported.
    pub fn settle<'a>(
        columns: impl Iterator<Item = (&'a Self, bool)> + Clone,
        hint: Option<DateOrder>,
    ) -> Result<Orders, Unreadable> {
        if let Some(order) = hint {
            return Ok(Orders::all(order));
        }
        let first = |sign: Sign, among_all: bool| {
            let columns = columns.clone().filter(|&(_, is_read)| is_read || among_all);
            columns.filter_map(|(it, _)| it.0[sign as usize].as_ref()).min_by_key(|seen| seen.row)
        };
        let (shown, read) = (|sign| first(sign, true), |sign| first(sign, false));
        if let (Some(date), None) = (read(Sign::MaybeYearFirst), shown(Sign::NotYearFirst)) {
            return Err(ambiguous(date, "the year comes first or last", "ymd, dmy or mdy"));
        }
        let is_needed = |signs: &[Sign]| signs.iter().any(|&sign| read(sign).is_some());
        let usual = match (shown(Sign::DayFirst), shown(Sign::MonthFirst), read(Sign::Either)) {
            (None, Some(_), _) => DateOrder::MonthFirst,
            (Some(day), Some(month), _)
                if is_needed(&[Sign::DayFirst, Sign::MonthFirst, Sign::Either]) =>
            {
                return Err(disagreement(day, month));
            }
            (None, None, Some(date)) => {
                return Err(ambiguous(date, "the day or the month comes first", "dmy or mdy"));
            }
            _ => DateOrder::DayFirst,
        };
        // Nearly everybody who writes dots puts the day first.
        let dotted = match (shown(Sign::DottedDayFirst), shown(Sign::DottedMonthFirst)) {
            (None, Some(_)) => DateOrder::MonthFirst,
            _ => DateOrder::DayFirst,
        };
        Ok(Orders { usual, dotted })
    }
}

fn day_or_month(date: &NumericDate) -> Option<Sign> {
    Some(match (date.numbers, date.mark == Some('.')) {
        ([13..=31, 1..=12, _], false) => Sign::DayFirst,
        ([1..=12, 13..=31, _], false) => Sign::MonthFirst,
        ([first @ 1..=12, second @ 1..=12, _], false) if first != second => Sign::Either,
        ([13..=31, 1..=12, _], true) => Sign::DottedDayFirst,
        ([1..=12, 13..=31, _], true) => Sign::DottedMonthFirst,
        _ => return None,
    })
}

/// Whether a date may start with its year. 25/04/24 could, but seldom does. It counts as ambiguous
/// only if it has dashes, like ISO 8601, or if the other reading is impossible or before 2010.
fn year(date: &NumericDate) -> Option<Sign> {
    match date.numbers {
        _ if !date.has_short_year => None,
        [first, 1..=12, last @ 1..=31] => {
            let is_likely = date.mark == Some('-') || first > 31 || last < 10;
            (is_likely && first != last).then_some(Sign::MaybeYearFirst)
        }
        _ => Some(Sign::NotYearFirst),
    }
}

fn ambiguous(Example { row, value }: &Example, doubt: &str, orders: &str) -> Unreadable {
    Unreadable::because(format!(
        "The date {value} in row {row} is ambiguous, and no other date shows whether {doubt}. \
         Write the dates as 2025-03-04, or set `date_order` to {orders}."
    ))
}

fn disagreement(day: &Example, month: &Example) -> Unreadable {
    Unreadable::because(format!(
        "The dates disagree: {} in row {} has the day first, and {} in row {} the month. Correct \
         them, or set `date_order` to dmy or mdy, and the rows that do not fit will be reported.",
        day.value, day.row, month.value, month.row,
    ))
}
