//! The threads for heavy work, which keep it off the threads that serve redirects.
//!
//! Their number is small and fixed. That leaves cores for redirects and keeps the process small,
//! because the allocator keeps each thread's peak memory.

use std::{
    future::{pending, poll_fn},
    panic::resume_unwind,
    sync::LazyLock,
    thread::available_parallelism,
};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::task::AbortOnDropHandle;

use super::budgets::Requester;

static FOR_ADMINS: LazyLock<Option<Runtime>> = LazyLock::new(|| start(1));
static FOR_OTHERS: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    start(available_parallelism().map_or(1, |cores| cores.get().div_ceil(2).min(4)))
});

/// Starts a runtime, with the I/O and timer drivers that destructors of dropped work may need.
fn start(threads: usize) -> Option<Runtime> {
    let runtime = Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("heavy-work")
        .enable_all()
        .build();
    runtime.inspect_err(|error| tracing::warn!(%error, "cannot start threads for heavy work")).ok()
}

/// Runs `work` on the threads for heavy work. If the caller stops waiting, `work` is dropped at its
/// next `await`.
pub(super) async fn run<T: Send + 'static>(
    requester: Requester,
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    let threads = if matches!(requester, Requester::Admin(_)) { &FOR_ADMINS } else { &FOR_OTHERS };
    let Some(threads) = threads.as_ref() else { return work.await };
    let (main, mut work) = (Handle::current(), Box::pin(work));
    let task = threads.spawn(poll_fn(move |cx| {
        // The timers, connections and tasks that `work` starts belong to the main runtime.
        let _entered = main.enter();
        work.as_mut().poll(cx)
    }));
    match AbortOnDropHandle::new(task).await.map_err(|error| error.try_into_panic()) {
        Ok(output) => output,
        Err(Ok(panic)) => resume_unwind(panic),
        // Only dropping this future cancels the task.
        Err(Err(_)) => pending().await,
    }
}
