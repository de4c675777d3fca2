//! A bounded queue that is filled item by item and emptied at once.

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

    /// Says whether there was room.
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

    /// Says how many found no room.
    pub fn extend(&self, more: impl ExactSizeIterator<Item = T>) -> usize {
        let mut items = self.items.lock();
        let room = self.capacity - items.len();
        let dropped = more.len().saturating_sub(room);
        items.extend(more.take(room));
        dropped
    }

    pub fn len(&self) -> usize {
        self.items.lock().len()
    }

    pub fn take(&self) -> Vec<T> {
        let mut items = self.items.lock();
        // About as many will come again, and growing would copy them.
        let room = (2 * items.len()).min(MAX_RESERVED);
        std::mem::replace(&mut items, Vec::with_capacity(room))
    }

    /// Waits for a push to an empty queue.
    pub async fn filled(&self) {
        self.filled.notified().await;
    }
}

#[cfg(test)]
mod tests;
