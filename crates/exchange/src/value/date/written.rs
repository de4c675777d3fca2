//! Splits a written date into its parts, whatever their order.

use jiff::{
    civil::{Date, Time},
    tz::Offset,
};

use super::{Civil, Orders, Role, words::Word};
use crate::DateOrder;

#[derive(Default)]
pub(super) struct Written<'a> {
    /// The parts of the date that are in digits.
    numbers: [&'a str; 3],
    count: usize,
    month: Option<i8>,
    /// The separator after the first number.
    mark: Option<char>,
    clock: Option<Clock>,
    is_afternoon: Option<bool>,
    offset_seconds: Option<i32>,
}

/// An all-numeric date, whose order can only be inferred from the size of its numbers.
pub(super) struct NumericDate {
    pub numbers: [i16; 3],
    pub has_short_year: bool,
    pub mark: Option<char>,
}

#[derive(Clone, Copy)]
struct Clock {
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
}

impl<'a> Written<'a> {
    /// Returns `None` if any part is not understood, because that part might change the meaning.
    pub fn parse(mut rest: &'a str) -> Option<Self> {
        let mut written = Self::default();
        while let Some(next) = rest.chars().next() {
            match next {
                '0'..='9' => written.number(&mut rest)?,
                '+' | '-' if written.clock.is_some() && !rest[1..].starts_with(' ') => {
                    written.offset(&mut rest)?;
                }
                // JavaScript adds the name of the zone.
                '(' if written.offset_seconds.is_some() => break,
                '/' | '-' | '.' | ',' | '(' | ')' => rest = &rest[1..],
                _ if next.is_whitespace() => rest = rest.trim_start(),
                _ => written.word(take(&mut rest, char::is_alphabetic))?,
            }
        }
        (written.count + usize::from(written.month.is_some()) == 3).then_some(written)
    }

    pub fn numeric(&self) -> Option<NumericDate> {
        let [first, second, third] = self.numbers;
        if self.month.is_some() || first.len() > 2 {
            return None;
        }
        let numbers = [first.parse().ok()?, second.parse().ok()?, third.parse().ok()?];
        let has_short_year = first.len() == 2 && third.len() <= 2;
        Some(NumericDate { numbers, has_short_year, mark: self.mark })
    }

    pub fn resolve(&self, orders: Orders, role: Role) -> Option<Civil> {
        let [first, second, third] = self.numbers;
        let order = if self.mark == Some('.') { orders.dotted } else { orders.usual };
        let (year, month, day) = match (self.month, order) {
            (Some(month), _)
                if first.len() == 4 || (order == DateOrder::YearFirst && second.len() <= 2) =>
            {
                (first, month, second)
            }
            (Some(month), _) => (second, month, first),
            _ if first.len() == 4 => (first, second.parse().ok()?, third),
            (None, DateOrder::YearFirst) => (first, second.parse().ok()?, third),
            (None, DateOrder::DayFirst) => (third, second.parse().ok()?, first),
            (None, DateOrder::MonthFirst) => (third, first.parse().ok()?, second),
        };
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year @ 70..) if role == Role::Creation => 1900 + year,
            (2, year) => 2000 + year,
            _ => return None,
        };
        let time = self.clock.map(|Clock { hour, minute, second, nanosecond }| {
            let hour = match self.is_afternoon {
                Some(true) if hour < 12 => hour + 12,
                Some(false) if hour == 12 => 0,
                _ => hour,
            };
            Time::new(hour, minute, second, nanosecond)
        });
        Some(Civil {
            date: Date::new(year, month, day.parse().ok()?).ok()?,
            time: time.transpose().ok()?,
            offset: self.offset_seconds.map(Offset::from_seconds).transpose().ok()?,
        })
    }

    fn number(&mut self, rest: &mut &'a str) -> Option<()> {
        let number = digits(rest);
        let is_date_whole = self.count + usize::from(self.month.is_some()) == 3;
        if rest.starts_with(':') || (is_date_whole && starts_with_half_of_day(rest)) {
            return self.clock.replace(Clock::parse(number, rest)?).is_none().then_some(());
        }
        *self.numbers.get_mut(self.count)? = number;
        self.mark = self.mark.or(rest.chars().next());
        self.count += 1;
        Some(())
    }

    fn offset(&mut self, rest: &mut &str) -> Option<()> {
        let sign = if rest.starts_with('-') { -1 } else { 1 };
        *rest = &rest[1..];
        let (hours, minutes) = match digits(rest) {
            both if both.len() == 4 => both.split_at(2),
            hours => (hours, after(rest, &[':']).unwrap_or("0")),
        };
        let minutes =
            i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
        self.offset_seconds = Some(sign * minutes * 60);
        Some(())
    }

    fn word(&mut self, word: &str) -> Option<()> {
        match Word::parse(word)? {
            Word::Month(month) => return self.month.replace(month).is_none().then_some(()),
            Word::Morning => self.is_afternoon = Some(false),
            Word::Afternoon => self.is_afternoon = Some(true),
            Word::Zone { hours } => _ = self.offset_seconds.get_or_insert(i32::from(hours) * 3600),
            Word::Filler => {}
        }
        Some(())
    }
}

impl Clock {
    fn parse(hour: &str, rest: &mut &str) -> Option<Self> {
        let minute = after(rest, &[':']).unwrap_or("0").parse().ok()?;
        let second = after(rest, &[':']);
        let fraction = second.and_then(|_| after(rest, &['.', ','])).unwrap_or_default();
        let nanosecond = (fraction.bytes().chain(std::iter::repeat(b'0')).take(9))
            .fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
        let second = second.unwrap_or("0").parse().ok()?;
        Some(Self { hour: hour.parse().ok()?, minute, second, nanosecond })
    }
}

fn starts_with_half_of_day(text: &str) -> bool {
    text.trim_start().starts_with(['a', 'A', 'p', 'P'])
}

/// Consumes one of these separators, if one comes next, and the digits after it.
fn after<'a>(rest: &mut &'a str, marks: &[char]) -> Option<&'a str> {
    *rest = rest.strip_prefix(marks)?;
    Some(digits(rest))
}

fn digits<'a>(rest: &mut &'a str) -> &'a str {
    take(rest, |c| c.is_ascii_digit())
}

fn take<'a>(rest: &mut &'a str, is_wanted: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !is_wanted(c)).unwrap_or(rest.len()));
    taken
}
