//! Chunks hold a link's facts in order of arrival, up to 1,024 in a row. A *position* is a fact's
//! index in that order.

use hopwell_core::tally::Minute;

use crate::{codec::Result, facts::Fact};

/// No chunk crosses a multiple of this position, so none is split between two rollups.
pub const MAX_FACTS: u64 = 1_024;
/// A trade-off: every addition rewrites the tail, and every chunk costs a row and an index entry.
const MAX_TAIL: usize = 800;

pub struct Chunk {
    pub position: u64,
    pub first_minute: Minute,
    pub last_minute: Minute,
    pub facts: Vec<u8>,
}

/// Turns a tail that has grown too long into chunks, and adds its facts to the count in `sealed`.
pub fn seal(tail: &mut Vec<u8>, sealed: &mut u64) -> Result<Vec<Chunk>> {
    if tail.len() <= MAX_TAIL {
        return Ok(Vec::new());
    }
    cut(sealed, &std::mem::take(tail))
}

/// Cuts a run of facts that starts at `next` into chunks, and advances `next` past them.
pub fn cut(next: &mut u64, mut run: &[u8]) -> Result<Vec<Chunk>> {
    let (mut chunks, mut fact) = (Vec::new(), Fact::default());
    while !run.is_empty() {
        let (position, whole) = (*next, run);
        let (mut first_minute, mut last_minute) = (Minute::MAX, 0);
        while !run.is_empty() && *next / MAX_FACTS == position / MAX_FACTS {
            fact.read_from(&mut run)?;
            first_minute = first_minute.min(fact.minute);
            last_minute = last_minute.max(fact.minute);
            *next += 1;
        }
        let facts = whole[..whole.len() - run.len()].to_vec();
        chunks.push(Chunk { position, first_minute, last_minute, facts });
    }
    Ok(chunks)
}
