//! Parses a time written as one number. The magnitude tells a spreadsheet's serial date, a compact
//! date and a Unix time apart.

use jiff::{
    SignedDuration, Timestamp,
    civil::{DateTime, date},
    fmt::strtime,
};

use super::{Civil, end_of_time};

/// Day 0 of a spreadsheet.
const SERIAL_EPOCH: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
const NANOSECONDS: i128 = 1_000_000_000;

pub(super) fn parse(
    cell: &str,
    to_instant: impl Fn(Civil) -> Option<Timestamp>,
) -> Option<Timestamp> {
    let (digits, fraction) = cell.split_once(['.', ',']).unwrap_or((cell, ""));
    if !digits.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let whole: u64 = digits.parse().ok()?;
    let billionths = (fraction.bytes().chain(std::iter::repeat(b'0')).take(9))
        .fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
    let compact = |format| strtime::parse(format, cell).ok()?.to_datetime().ok();
    let to_instant = |at: DateTime, has_time: bool| {
        to_instant(Civil { date: at.date(), time: has_time.then(|| at.time()), offset: None })
    };
    let per_second = match whole {
        // Serial dates from 1970 to the end of 2100, and a spreadsheet's last possible day.
        25_569..=73_415 | 2_958_465 => {
            let seconds = (billionths * 86_400 + NANOSECONDS / 2) / NANOSECONDS;
            let since = SignedDuration::from_secs(whole as i64 * 86_400 + seconds as i64);
            return to_instant(SERIAL_EPOCH.checked_add(since).ok()?, seconds > 0);
        }
        19_700_101..=99_991_231 => return to_instant(compact("%Y%m%d")?, false),
        19_700_101_000_000..=21_001_231_235_959 => {
            return to_instant(compact("%Y%m%d%H%M%S")?, true);
        }
        0..100_000_000 => return None,
        100_000_000..300_000_000_000 => 1,
        300_000_000_000..300_000_000_000_000 => 1_000,
        300_000_000_000_000..300_000_000_000_000_000 => 1_000_000,
        _ => NANOSECONDS,
    };
    let nanoseconds = (i128::from(whole) * NANOSECONDS + billionths) / per_second;
    let seconds = i64::try_from(nanoseconds / NANOSECONDS).ok()?;
    Some(Timestamp::new(seconds, (nanoseconds % NANOSECONDS) as i32).unwrap_or(end_of_time()))
}
