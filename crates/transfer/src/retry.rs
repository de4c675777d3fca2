use std::time::Duration;

use hopwell_core::ports::StoreResult;
use tokio::time::sleep;

const WAITS: [Duration; 4] = [
    Duration::from_millis(100),
    Duration::from_millis(400),
    Duration::from_secs(1),
    Duration::from_secs(3),
];

/// Repeats a harmless step for a few seconds, so that one slow answer does not end hours of work.
pub(crate) async fn retry<T, F>(step: impl Fn() -> F) -> StoreResult<T>
where
    F: Future<Output = StoreResult<T>>,
{
    for wait in WAITS {
        match step().await {
            Err(error) if error.is_transient() => sleep(wait).await,
            outcome => return outcome,
        }
    }
    step().await
}
