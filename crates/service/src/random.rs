use std::time::Duration;

use hopwell_core::ports::{StoreError, StoreResult};

/// 128 bits from the operating system.
pub(crate) fn secret() -> StoreResult<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(StoreError::unavailable)?;
    Ok(u128::from_le_bytes(bytes))
}

/// A duration within a quarter of `mean`, so that what starts together does not end together.
pub(crate) fn jittered(mean: Duration) -> Duration {
    mean.mul_f64(0.75 + fastrand::f64() / 2.0)
}
