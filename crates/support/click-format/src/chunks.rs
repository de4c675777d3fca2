//! A link's facts in their order of arrival, in rows of up to a thousand. A position is a place in
//! that order.

use hopwell_core::tally::Minute;

use crate::{
    codec::Result,
    facts::{self, Fact},
};

/// No chunk reaches across a multiple of this position, so none is split between two rollups.
pub const MAX: u64 = 1_024;
/// In bytes. Every addition rewrites the tail, and every chunk takes a row and an index entry.
const MAX_TAIL: usize = 800;

pub struct Chunk {
    pub position: u64,
    pub first_minute: Minute,
    pub last_minute: Minute,
    pub facts: Vec<u8>,
}

/// Empties a tail that has grown too long, and counts its facts as `sealed`.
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
        let room = (MAX - position % MAX) as usize;
        let some;
        (some, rest) = rest.split_at(room.min(rest.len()));
        let (first_minute, last_minute) = (some.iter())
            .fold((Minute::MAX, 0), |(first, last), f| (first.min(f.minute), last.max(f.minute)));
        chunks.push(Chunk { position, first_minute, last_minute, facts: facts::to_bytes(some)? });
        position += some.len() as u64;
    }
    Ok(chunks)
}
