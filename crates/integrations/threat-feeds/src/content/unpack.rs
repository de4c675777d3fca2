//! Decompresses gzip up to a size limit, and rejects other archive formats.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use crate::error::BadFeed;

pub(super) fn unpacked<'a>(mut bytes: impl Read + 'a, limit: u64) -> Result<impl Read, BadFeed> {
    let mut start = Vec::new();
    bytes.by_ref().take(10).read_to_end(&mut start)?;
    let is_gzip = match start[..] {
        [0x1F, 0x8B, ..] => true,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return refuse("a zip archive"),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => return refuse("compressed with bzip2"),
        [0xFD, b'7', b'z', b'X', b'Z', ..] => return refuse("compressed with xz"),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => return refuse("compressed with zstd"),
        _ => false,
    };
    let bytes = Cursor::new(start).chain(bytes);
    let bytes: Box<dyn Read + 'a> =
        if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    Ok(Unpacked { bytes, is_gzip, so_far: 0, limit })
}

fn refuse<T>(kind: &'static str) -> Result<T, BadFeed> {
    Err(BadFeed::Archive(kind))
}

struct Unpacked<R> {
    bytes: R,
    is_gzip: bool,
    so_far: u64,
    limit: u64,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer).map_err(|error| match BadFeed::from(error) {
            BadFeed::Unreadable(error) if self.is_gzip => BadFeed::Gzip(error),
            other => other,
        })?;
        self.so_far += count as u64;
        if self.so_far > self.limit {
            return Err(BadFeed::TooLarge(self.limit).into());
        }
        Ok(count)
    }
}
