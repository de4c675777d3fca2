//! Chunks hold a link's facts in order of arrival, up to 1,024 in a row. A *position* is a fact's
//! index in that order.

use hopwell_core::tally::Minute;

use crate::{
    codec::Result,
    facts::{self, Fact},
};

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
    let facts = facts::from_bytes(&std::mem::take(tail))?;
    let chunks = cut(*sealed, &facts)?;
    *sealed += facts.len() as u64;
    Ok(chunks)
}

pub fn cut(mut position: u64, facts: &[Fact]) -> Result<Vec<Chunk>> {
    let (mut chunks, mut rest) = (Vec::new(), facts);
    while !rest.is_empty() {
        let room = (MAX_FACTS - position % MAX_FACTS) as usize;
        let some;
        (some, rest) = rest.split_at(room.min(rest.len()));
        let (first_minute, last_minute) = (some.iter())
            .fold((Minute::MAX, 0), |(first, last), f| (first.min(f.minute), last.max(f.minute)));
        chunks.push(Chunk { position, first_minute, last_minute, facts: facts::to_bytes(some)? });
        position += some.len() as u64;
    }
    Ok(chunks)
}
