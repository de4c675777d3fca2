//! Lets a change of rules, such as a block, wait for this node's writes that were checked under the
//! old rules. Writes that begin later are not delayed.

use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct WriteTracker(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    current: watch::Sender<()>,
    earlier: Vec<watch::Sender<()>>,
}

/// Held while a write is in progress.
pub(crate) type WriteGuard = watch::Receiver<()>;

impl WriteTracker {
    pub fn begin(&self) -> WriteGuard {
        self.0.lock().current.subscribe()
    }

    pub async fn finish(&self) {
        let unfinished = {
            let Generations { current, earlier } = &mut *self.0.lock();
            earlier.push(std::mem::take(current));
            earlier.retain(|generation| !generation.is_closed());
            earlier.clone()
        };
        for generation in unfinished {
            generation.closed().await;
        }
    }
}

#[cfg(test)]
mod tests;
