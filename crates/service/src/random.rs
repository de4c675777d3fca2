use std::time::Duration;

use hopwell_core::ports::{StoreError, StoreResult};

/// Returns 128 random bits from the operating system.
pub(crate) fn secret() -> StoreResult<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(StoreError::unavailable)?;
    Ok(u128::from_le_bytes(bytes))
}

/// Returns `mean` with up to 25% of jitter, so that timers that start together do not fire
/// together.
pub(crate) fn jittered(mean: Duration) -> Duration {
    mean.mul_f64(0.75 + fastrand::f64() / 2.0)
}
