//! A keyed bijection on `0..62^length`: a balanced Feistel network with cycle walking.

use siphasher::sip::SipHasher24;

const ROUNDS: u8 = 10;

pub(super) struct Permutation {
    prf: SipHasher24,
    length: u8,
    space: u128,
    half_bits: u32,
}

impl Permutation {
    pub(super) fn new(secret: &[u8; 16], length: u8) -> Self {
        let space = super::space(length);
        let bits = (space - 1).ilog2() + 1;
        Self { prf: SipHasher24::new_with_key(secret), length, space, half_bits: bits.div_ceil(2) }
    }

    pub(super) fn forward(&self, value: u128) -> u128 {
        self.walk(value, |halves| {
            (0..ROUNDS).fold(halves, |(left, right), round| (right, left ^ self.mix(round, right)))
        })
    }

    pub(super) fn inverse(&self, value: u128) -> u128 {
        self.walk(value, |halves| {
            (0..ROUNDS).rfold(halves, |(left, right), round| (right ^ self.mix(round, left), left))
        })
    }

    /// Cycle walking: the network permutes a range whose size is a power of two, so it is repeated
    /// until the value is back in range. This ends, because the starting value lies on the same
    /// cycle.
    fn walk(&self, mut value: u128, network: impl Fn((u64, u64)) -> (u64, u64)) -> u128 {
        debug_assert!(value < self.space);
        loop {
            let (left, right) =
                network(((value >> self.half_bits) as u64, self.half(value as u64)));
            value = (u128::from(left) << self.half_bits) | u128::from(right);
            if value < self.space {
                return value;
            }
        }
    }

    fn mix(&self, round: u8, half: u64) -> u64 {
        let mut message = [self.length, round, 0, 0, 0, 0, 0, 0, 0, 0];
        message[2..].copy_from_slice(&half.to_le_bytes());
        self.half(self.prf.hash(&message))
    }

    fn half(&self, value: u64) -> u64 {
        value & ((1 << self.half_bits) - 1)
    }
}
