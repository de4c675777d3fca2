//! Lines of bounded length. Those of the standard library have no bound, and do not end at CR.

use std::{
    borrow::Cow,
    io::{self, BufRead},
    mem,
};

pub(super) const LONGEST_LINE: usize = 64 * 1024;

pub(super) struct Line<'a> {
    pub number: u64,
    /// Only its start, if it is overlong.
    pub text: Cow<'a, str>,
    pub is_overlong: bool,
}

pub(super) struct Lines<R> {
    text: R,
    line: Vec<u8>,
    number: u64,
    is_after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(text: R) -> Self {
        Self { text, line: Vec::new(), number: 0, is_after_cr: false }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        if mem::take(&mut self.is_after_cr) && self.text.fill_buf()?.starts_with(b"\n") {
            self.text.consume(1);
        }
        self.line.clear();
        loop {
            let chunk = self.text.fill_buf()?;
            if chunk.is_empty() {
                return Ok((!self.line.is_empty()).then(|| self.hand_over()));
            }
            let end = chunk.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(chunk.len());
            // One byte too many marks the line as overlong.
            let room = LONGEST_LINE + 1 - self.line.len();
            self.line.extend_from_slice(&chunk[..length.min(room)]);
            self.is_after_cr = chunk.get(length) == Some(&b'\r');
            self.text.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(self.hand_over()));
            }
        }
    }

    fn hand_over(&mut self) -> Line<'_> {
        self.number += 1;
        Line {
            number: self.number,
            text: String::from_utf8_lossy(&self.line),
            is_overlong: self.line.len() > LONGEST_LINE,
        }
    }
}
