//! Reads lines of bounded length. `BufRead::lines` has no bound, and does not split at CR.

use std::{
    io::{self, BufRead},
    mem,
};

use encoding_rs::{Decoder, UTF_8};

pub(super) const MAX_LINE_BYTES: usize = 64 * 1024;
const CHUNK_BYTES: usize = 16 * 1024;

pub(super) struct Line<'a> {
    pub number: u64,
    /// Only the start of an overlong line. Invalid bytes are replaced by U+FFFD.
    pub text: &'a str,
    pub is_overlong: bool,
}

pub(super) struct Lines<R> {
    bytes: R,
    /// Decodes UTF-8, or the encoding that a byte-order mark names. `None` after the last byte.
    decoder: Option<Decoder>,
    chunk: String,
    consumed: usize,
    line: String,
    number: u64,
    is_after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(bytes: R) -> Self {
        Self {
            bytes,
            decoder: Some(UTF_8.new_decoder()),
            chunk: String::with_capacity(CHUNK_BYTES),
            consumed: 0,
            line: String::new(),
            number: 0,
            is_after_cr: false,
        }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        if mem::take(&mut self.is_after_cr) && self.fill()? {
            self.consumed += usize::from(self.chunk[self.consumed..].starts_with('\n'));
        }
        self.line.clear();
        let (mut length, mut has_ended) = (0, false);
        while !has_ended && self.fill()? {
            let rest = &self.chunk[self.consumed..];
            let (part, end) = rest.split_at(rest.find(['\n', '\r']).unwrap_or(rest.len()));
            if length <= MAX_LINE_BYTES {
                self.line.push_str(part);
            }
            length += part.len();
            (has_ended, self.is_after_cr) = (!end.is_empty(), end.starts_with('\r'));
            self.consumed += part.len() + usize::from(has_ended);
        }
        self.number += 1;
        let line =
            Line { number: self.number, text: &self.line, is_overlong: length > MAX_LINE_BYTES };
        Ok((has_ended || length > 0).then_some(line))
    }

    /// Decodes more if the chunk is used up, and returns whether any text is left.
    fn fill(&mut self) -> io::Result<bool> {
        while self.consumed == self.chunk.len() {
            let Some(decoder) = &mut self.decoder else { return Ok(false) };
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            self.chunk.clear();
            self.consumed = 0;
            let (_, read, _) = decoder.decode_to_string(bytes, &mut self.chunk, is_last);
            self.bytes.consume(read);
            self.decoder.take_if(|_| is_last);
        }
        Ok(true)
    }
}
