//! Blocking work that stops soon after its future is dropped, so that it cannot delay a shutdown.

use std::{
    io::{self, Read},
    sync::{Arc, Weak},
};

use super::{BackupError, Result};

#[derive(Clone)]
pub struct Cancel(Weak<()>);

/// Runs `work` on a blocking thread. The work must check its [`Cancel`] regularly.
pub async fn run<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Result<T> {
    let waiting = Arc::new(());
    let cancel = Cancel(Arc::downgrade(&waiting));
    let done = tokio::task::spawn_blocking(move || work(&cancel)).await;
    done.unwrap_or(Err(BackupError::Interrupted))
}

impl Cancel {
    pub fn is_due(&self) -> bool {
        self.0.strong_count() == 0
    }

    pub(super) fn watch(&self, reader: impl Read) -> impl Read {
        Watched(self, reader)
    }
}

struct Watched<'a, R>(&'a Cancel, R);

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_due() {
            return Err(io::Error::other(BackupError::Interrupted));
        }
        self.1.read(buffer)
    }
}

#[cfg(test)]
mod tests;
