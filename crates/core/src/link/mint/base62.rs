//! Fixed-width Base62, most significant digit first.

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Encodes the last `length` digits of `value`.
pub(crate) fn encode(value: u128, length: u8) -> String {
    let digit = |place| char::from(DIGITS[(value / super::space(place) % 62) as usize]);
    (0..length).rev().map(digit).collect()
}

pub(crate) fn decode(text: &str) -> Option<u128> {
    text.bytes().try_fold(0u128, |value, character| {
        let digit = match character {
            b'0'..=b'9' => character - b'0',
            b'A'..=b'Z' => character - b'A' + 10,
            b'a'..=b'z' => character - b'a' + 36,
            _ => return None,
        };
        value.checked_mul(62)?.checked_add(digit.into())
    })
}
