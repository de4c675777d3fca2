//! A value for each core, so that busy threads do not wait for one lock.

use std::{
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread::available_parallelism,
};

static THREADS_SEEN: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static THREAD_NUMBER: usize = THREADS_SEEN.fetch_add(1, Relaxed);
}

pub struct PerCore<T>(Box<[OwnCacheLines<T>]>);

#[repr(align(128))]
struct OwnCacheLines<T>(T);

impl<T> PerCore<T> {
    pub fn new(make: impl Fn() -> T) -> Self {
        let cores = available_parallelism().map_or(1, NonZero::get);
        Self((0..cores).map(|_| OwnCacheLines(make())).collect())
    }

    /// Returns the current thread's value, which other threads may share.
    pub fn own(&self) -> &T {
        &self.0[THREAD_NUMBER.with(|number| number % self.0.len())].0
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|value| &value.0)
    }
}
