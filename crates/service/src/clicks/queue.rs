//! A bounded queue that is filled item by item and drained all at once.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};

const MAX_RESERVED: usize = 4_096;
/// So many visits make waking a task worthwhile, and hold up no redirect for long.
const BATCH: usize = 128;

pub(super) struct Queue<T> {
    items: Mutex<Vec<T>>,
    capacity: usize,
    filled: Notify,
}

impl<T> Queue<T> {
    pub fn new(capacity: usize) -> Self {
        Self { items: Mutex::default(), capacity, filled: Notify::new() }
    }

    /// Returns `false` if the queue is full.
    pub fn push(&self, item: T) -> bool {
        let mut items = self.items.lock();
        if items.len() == self.capacity {
            return false;
        }
        items.push(item);
        if matches!(items.len(), 1 | BATCH) {
            self.filled.notify_one();
        }
        true
    }

    /// Returns how many items were dropped because the queue was full.
    pub fn extend(&self, more: impl ExactSizeIterator<Item = T>) -> usize {
        let mut items = self.items.lock();
        let free = self.capacity - items.len();
        let dropped = more.len().saturating_sub(free);
        items.extend(more.take(free));
        dropped
    }

    pub fn len(&self) -> usize {
        self.items.lock().len()
    }

    pub fn take(&self) -> Vec<T> {
        let mut items = self.items.lock();
        // The next batch will have a similar size, so reserving avoids reallocation.
        let free = (2 * items.len()).min(MAX_RESERVED);
        std::mem::replace(&mut items, Vec::with_capacity(free))
    }

    /// Waits until a batch has been pushed, or until the first item has waited for `patience`.
    pub async fn until_worth_taking(&self, patience: Duration) {
        self.until_length(1).await;
        let _ = timeout(patience, self.until_length(BATCH)).await;
    }

    async fn until_length(&self, length: usize) {
        while self.len() < length {
            self.filled.notified().await;
        }
    }
}

#[cfg(test)]
mod tests;
