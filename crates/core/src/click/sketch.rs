//! Counting distinct visitors in bounded space: exactly while they are few, and then by
//! HyperLogLog with a standard error of 0.6%.
//!
//! The registers are plain bytes that merge by maximum, so any store can hold and combine them.

const INDEX_BITS: u32 = 15;
const REGISTERS: usize = 1 << INDEX_BITS;
/// The rank of a hash whose bits after the index are all zero.
const TOP_RANK: u32 = u32::BITS - INDEX_BITS + 1;
const MAX_EXACT: usize = 4_096;

#[derive(Debug, Clone, Default)]
pub struct Sketch {
    /// The hashes that are not yet in the registers. There may be duplicates.
    hashes: Vec<u32>,
    /// Empty while the count is exact.
    registers: Vec<u8>,
}

impl Sketch {
    #[inline]
    pub fn insert(&mut self, hash: u32) {
        if let Some(register) = self.registers.get_mut((hash >> (u32::BITS - INDEX_BITS)) as usize)
        {
            let rank = ((hash << INDEX_BITS).leading_zeros() + 1).min(TOP_RANK);
            *register = (*register).max(rank as u8);
            return;
        }
        self.hashes.push(hash);
        if self.hashes.len() == 2 * MAX_EXACT {
            self.settle();
        }
    }

    /// Merges a stored sketch into this one. Returns `None` if the bytes are not a sketch.
    pub fn merge(&mut self, stored: &[u8]) -> Option<()> {
        if stored.len() == REGISTERS {
            self.use_registers();
            let registers = self.registers.iter_mut().zip(stored);
            registers.for_each(|(own, &theirs)| *own = theirs.max(*own));
            return Some(());
        }
        let (hashes, []) = stored.as_chunks() else { return None };
        hashes.iter().for_each(|&hash| self.insert(u32::from_le_bytes(hash)));
        Some(())
    }

    /// Returns the stored form: up to 4,096 hashes in ascending order, or else all 32,768
    /// registers.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.settle();
        match self.registers.is_empty() {
            true => self.hashes.into_iter().flat_map(u32::to_le_bytes).collect(),
            false => self.registers,
        }
    }

    pub fn count(mut self) -> u64 {
        self.settle();
        if self.registers.is_empty() { self.hashes.len() as u64 } else { self.estimate() }
    }

    fn settle(&mut self) {
        self.hashes.sort_unstable();
        self.hashes.dedup();
        if self.hashes.len() > MAX_EXACT {
            self.use_registers();
        }
    }

    fn use_registers(&mut self) {
        self.registers.resize(REGISTERS, 0);
        std::mem::take(&mut self.hashes).into_iter().for_each(|hash| self.insert(hash));
    }

    /// Otmar Ertl's improved estimator, which needs no table of corrections.
    fn estimate(&self) -> u64 {
        let mut with_rank = [0_u32; TOP_RANK as usize + 1];
        for &rank in &self.registers {
            with_rank[usize::from(rank).min(TOP_RANK as usize)] += 1;
        }
        let [empty, middle @ .., full] = with_rank.map(|count| f64::from(count) / REGISTERS as f64);
        let sum = middle.iter().rev().fold(tau(1.0 - full), |sum, share| (sum + share) / 2.0);
        (REGISTERS as f64 / (2.0 * std::f64::consts::LN_2 * (sum + sigma(empty)))).round() as u64
    }
}

/// The correction for empty registers. Both series have converged long before their last term.
fn sigma(x: f64) -> f64 {
    x + (1..64).map(|k| x.powf(2_f64.powi(k)) * 2_f64.powi(k - 1)).sum::<f64>()
}

/// The correction for full registers.
fn tau(x: f64) -> f64 {
    let term = |k: i32| (1.0 - x.powf(2_f64.powi(-k))).powi(2) * 2_f64.powi(-k);
    (1.0 - x - (1..64).map(term).sum::<f64>()) / 3.0
}

#[cfg(test)]
mod tests;
