//! Maps an id to a code that is hard to guess, and back.
//!
//! The mapping is a stored format: under another one, new ids would land on issued codes and
//! issued codes would look like guesses.

pub(crate) mod base62;
mod length;
mod permutation;
mod skip;

pub use length::LengthPolicy;
use permutation::Permutation;
pub use skip::ids_to_skip;

use crate::Code;

/// The longest length at which each Feistel half of 62^L still fits in 64 bits.
const MAX_LENGTH: u8 = 20;

/// The mapping between ids and codes under one deployment's secret.
#[derive(Clone)]
pub struct Codebook {
    secret: [u8; 16],
}

impl Codebook {
    pub fn new(secret: [u8; 16]) -> Self {
        Self { secret }
    }

    pub fn code(&self, id: u64, policy: LengthPolicy) -> Code {
        let length = policy.length_for(id);
        let scrambled = Permutation::new(&self.secret, length).forward(id.into());
        Code::from_stored(&base62::encode(scrambled, length))
    }

    /// Returns the id that generates `code` at its length, if it looks like a generated code.
    pub fn id(&self, code: &Code) -> Option<u128> {
        let length = u8::try_from(code.as_str().len()).ok()?;
        if !(1..=MAX_LENGTH).contains(&length) {
            return None;
        }
        let scrambled = base62::decode(code.as_str())?;
        Some(Permutation::new(&self.secret, length).inverse(scrambled))
    }
}

/// Returns the number of possible codes of this length.
pub fn space(length: u8) -> u128 {
    62u128.pow(length.into())
}

#[cfg(test)]
mod tests;
