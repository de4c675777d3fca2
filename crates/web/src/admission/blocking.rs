//! Running a future off the threads that answer redirects.

use std::{future::pending, panic::resume_unwind};

use tokio::{runtime::Handle, task::spawn_blocking};
use tokio_util::sync::CancellationToken;

/// If the caller stops waiting, `work` is dropped at its next `await`. The caller must hold a
/// permit, which is what bounds the number of these threads.
pub(super) async fn run<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let (runtime, abandoned) = (Handle::current(), CancellationToken::new());
    let _guard = abandoned.clone().drop_guard();
    match spawn_blocking(move || runtime.block_on(abandoned.run_until_cancelled(work))).await {
        Ok(Some(output)) => output,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop the caller too.
        _ => pending().await,
    }
}
