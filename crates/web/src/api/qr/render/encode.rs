//! Encodes a URL in the smallest QR code that fits it.

use qrcode::{EcLevel, QrCode, Version, bits::Bits, types::QrResult};

/// A shorter run saves fewer bits than the two changes of mode cost.
const MIN_PACKED_RUN: usize = 16;

/// Percent-encoded text fits the dense alphanumeric mode. The `qrcode` crate's own choice of modes
/// misses that, and cannot fit the longest aliases.
pub(super) fn encode(url: &str, level: EcLevel) -> Option<QrCode> {
    let is_alphanumeric =
        |byte: &u8| matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b'%' | b'-'..=b'/');
    let pack = |version| -> QrResult<Bits> {
        let (mut bits, mut plain) = (Bits::new(Version::Normal(version)), Vec::new());
        for run in url.as_bytes().chunk_by(|a, b| is_alphanumeric(a) == is_alphanumeric(b)) {
            if run.len() >= MIN_PACKED_RUN && is_alphanumeric(&run[0]) {
                bits.push_byte_data(&std::mem::take(&mut plain))?;
                bits.push_alphanumeric_data(run)?;
            } else {
                plain.extend(run);
            }
        }
        bits.push_byte_data(&plain)?;
        bits.push_terminator(level)?;
        Ok(bits)
    };
    QrCode::with_bits((1..=40).find_map(|version| pack(version).ok())?, level).ok()
}
