use std::time::Duration;

use hopwell_core::{Backoff, ports::StoreResult};
use tokio::time::sleep;

const BACKOFF: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(3));
const RETRIES: u32 = 5;

/// Retries an idempotent step for a few seconds, so that one timeout does not end hours of work.
pub(crate) async fn retry<T, F>(step: impl Fn() -> F) -> StoreResult<T>
where
    F: Future<Output = StoreResult<T>>,
{
    for failures in 0..RETRIES {
        match step().await {
            Err(error) if error.is_transient() => sleep(BACKOFF.delay(failures)).await,
            outcome => return outcome,
        }
    }
    step().await
}
