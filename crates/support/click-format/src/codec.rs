//! Encodes and decodes values with postcard.

use std::fmt::Display;

use hopwell_core::ports::StoreError;
use serde::{Deserialize, Serialize};

/// Stored bytes that cannot be decoded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(String);

pub(crate) type Result<T> = std::result::Result<T, Damage>;

impl From<Damage> for StoreError {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage.0)
    }
}

pub(crate) fn damaged(cause: impl Display) -> Damage {
    Damage(cause.to_string())
}

pub(crate) fn encode(value: &impl Serialize, bytes: Vec<u8>) -> Result<Vec<u8>> {
    postcard::to_extend(value, bytes).map_err(damaged)
}

/// Decodes a value from the start of `bytes`, and advances them past it.
#[inline]
pub(crate) fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(damaged)?;
    *bytes = rest;
    Ok(value)
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(damaged)
}
