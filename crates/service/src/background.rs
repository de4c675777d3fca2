//! Tasks that outlive the request that starts them.

use tokio::task::JoinHandle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

#[derive(Default)]
pub(crate) struct Background {
    tasks: TaskTracker,
    pub stopping: CancellationToken,
}

impl Background {
    /// Runs a task that is cancelled at shutdown.
    pub fn until_stopped(&self, task: impl Future<Output = ()> + Send + 'static) {
        // Spawning moves a future several times, and each cache miss spawns a large one.
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(Box::pin(task)));
    }

    /// Runs a task that shutdown waits for. The task continues if its caller is cancelled.
    pub fn to_completion<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.tasks.spawn(task)
    }

    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}
