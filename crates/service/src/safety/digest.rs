//! A feed as the sorted, keyed hashes of its patterns: eight bytes an entry.
//!
//! With ten million entries, about one destination in 10^11 collides with one. The key keeps
//! anybody from making that happen.

const FORMAT: u8 = 1;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Digest(Box<[u64]>);

impl Digest {
    pub fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes.into())
    }

    pub fn contains(&self, hash: u64) -> bool {
        self.0.binary_search(&hash).is_ok()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn fingerprint(&self) -> u64 {
        self.0.iter().fold(0, |sum, hash| sum.wrapping_add(*hash))
    }

    pub fn to_stored(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(1 + 8 * self.len());
        bytes.push(FORMAT);
        self.0.iter().for_each(|hash| bytes.extend(hash.to_le_bytes()));
        bytes
    }

    pub fn from_stored(bytes: &[u8]) -> Option<Self> {
        let (hashes, []) = bytes.strip_prefix(&[FORMAT])?.as_chunks() else { return None };
        Some(Self::new(hashes.iter().copied().map(u64::from_le_bytes).collect()))
    }
}

#[cfg(test)]
mod tests;
