//! Parses whole numbers in any locale's format.

use hopwell_core::InvalidValue;

const MAX_COUNT: u64 = 1_000_000_000_000_000;
const GROUP_MARKS: [char; 9] = [',', '.', ' ', '\'', '’', '_', '\u{A0}', '\u{202F}', '\u{2009}'];

/// A count has no fraction, so both `1.234` and `1,234` mean 1234.
pub(crate) fn parse(cell: &str) -> Result<u64, InvalidValue> {
    let count = (cell.parse().ok())
        .or_else(|| grouped(cell))
        .or_else(|| with_zero_fraction(cell))
        .or_else(|| scientific(cell))
        .or_else(|| full_width(cell));
    count.filter(|&count| count <= MAX_COUNT).ok_or_else(|| {
        InvalidValue::new("It is not a whole number from 0 to 1,000,000,000,000,000.")
    })
}

fn grouped(text: &str) -> Option<u64> {
    let Some(mark) = text.chars().find(|c| GROUP_MARKS.contains(c)) else {
        return text.parse().ok();
    };
    let (first, rest) = text.split_once(mark)?;
    let mut groups = rest.rsplit(mark);
    // India groups all but the last three digits in twos.
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.next()?.len() == 3
        && groups.all(|group| group.len() == 3 || (group.len() == 2 && mark == ','));
    is_grouped.then(|| text.replace(mark, "").parse().ok())?
}

fn with_zero_fraction(text: &str) -> Option<u64> {
    let (whole, fraction) = text.split_at(text.rfind(['.', ','])?);
    let (point, zeros) = fraction.split_at(1);
    (zeros.bytes().all(|digit| digit == b'0') && !whole.contains(point)).then(|| grouped(whole))?
}

fn scientific(text: &str) -> Option<u64> {
    let is_scientific = text.contains(['e', 'E']) && text.starts_with(|c: char| c.is_ascii_digit());
    let number: f64 = is_scientific.then(|| text.replace(',', ".").parse().ok())??;
    (number.fract() == 0.0).then_some(number as u64)
}

/// Parses full-width digits, which East Asian keyboards produce.
fn full_width(text: &str) -> Option<u64> {
    let narrow = |c: char| matches!(c, '，'..='９').then(|| char::from((c as u32 - 0xFEE0) as u8));
    grouped(&text.chars().map(narrow).collect::<Option<String>>()?)
}

#[cfg(test)]
mod tests;
