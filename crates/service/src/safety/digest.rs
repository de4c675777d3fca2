//! A threat feed as the sorted, keyed hashes of its patterns, at eight bytes per entry.
//!
//! With ten million entries, about one destination in 10^11 collides with an entry. The secret key
//! keeps attackers from crafting a collision.

const FORMAT: u8 = 1;
const HASHES_PER_SLICE: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Digest {
    hashes: Box<[u64]>,
    /// The index at which each equal slice of the hash range starts. A binary search of all hashes
    /// would miss the CPU cache at most steps, which took half of a rescan's time.
    starts: Box<[u32]>,
    pub fingerprint: u64,
}

impl Default for Digest {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Digest {
    pub fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        let slices = hashes.len() / HASHES_PER_SLICE + 1;
        let start = |slice| hashes.partition_point(|&hash| slice_of(hash, slices) < slice) as u32;
        Self {
            starts: (0..=slices).map(start).collect(),
            fingerprint: hashes.iter().fold(0, |sum, hash| sum.wrapping_add(*hash)),
            hashes: hashes.into(),
        }
    }

    pub fn contains(&self, hash: u64) -> bool {
        let slice = slice_of(hash, self.starts.len() - 1);
        self.hashes[self.starts[slice] as usize..self.starts[slice + 1] as usize].contains(&hash)
    }

    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    pub fn to_stored(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(1 + 8 * self.len());
        bytes.push(FORMAT);
        self.hashes.iter().for_each(|hash| bytes.extend(hash.to_le_bytes()));
        bytes
    }

    pub fn from_stored(bytes: &[u8]) -> Option<Self> {
        let (hashes, []) = bytes.strip_prefix(&[FORMAT])?.as_chunks() else { return None };
        Some(Self::new(hashes.iter().copied().map(u64::from_le_bytes).collect()))
    }
}

fn slice_of(hash: u64, slices: usize) -> usize {
    ((u128::from(hash) * slices as u128) >> 64) as usize
}

#[cfg(test)]
mod tests;
