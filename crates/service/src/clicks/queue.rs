//! A bounded queue that is filled item by item and drained all at once.

use parking_lot::Mutex;
use tokio::sync::Notify;

const MAX_RESERVED: usize = 4_096;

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
        if items.is_empty() {
            self.filled.notify_one();
        }
        items.push(item);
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

    /// Waits for a push to an empty queue.
    pub async fn filled(&self) {
        self.filled.notified().await;
    }
}

#[cfg(test)]
mod tests;
