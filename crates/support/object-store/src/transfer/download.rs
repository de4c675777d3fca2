use std::io::{self, Read};

use bytes::{Buf, Bytes};
use object_store::{ObjectMeta, ObjectStoreExt};

use super::{PART_BYTES, Transfer};

/// Fetches one range at a time, so that the timeout need not cover the whole file.
pub struct Download<'a> {
    transfer: &'a Transfer,
    file: ObjectMeta,
    fetched: u64,
    unread: Bytes,
}

impl<'a> Download<'a> {
    pub(super) fn new(transfer: &'a Transfer, file: ObjectMeta) -> Self {
        Self { transfer, file, fetched: 0, unread: Bytes::new() }
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && self.fetched < self.file.size {
            let part = self.fetched..self.file.size.min(self.fetched + PART_BYTES);
            let store = &self.transfer.objects.store;
            self.unread = self.transfer.run(store.get_range(&self.file.location, part))?;
            self.fetched += self.unread.len() as u64;
        }
        (&mut self.unread).reader().read(buffer)
    }
}
