use std::{
    io::{self, Write},
    mem,
    time::{Duration, Instant},
};

use object_store::{MultipartUpload, ObjectStoreExt, path::Path};

use super::{PART_BYTES, Transfer};

/// S3 allows 10,000 parts. The margin is needed because the size is only an estimate.
const MAX_PARTS: u64 = 9_000;
/// How long aborting an upload may delay a shutdown.
const GRACE: Duration = Duration::from_secs(3);

/// A multipart upload. The file appears on `finish`. Dropping the upload aborts it.
pub struct Upload<'a> {
    transfer: &'a Transfer,
    path: Path,
    part_bytes: usize,
    unsent: Vec<u8>,
    written: u64,
    parts: Option<Box<dyn MultipartUpload>>,
    /// Set when a part could not be sent, after which nothing more is sent.
    has_failed: bool,
}

impl<'a> Upload<'a> {
    pub(super) fn new(transfer: &'a Transfer, path: Path, bytes: u64) -> Self {
        let part_bytes = PART_BYTES.max(bytes / MAX_PARTS) as usize;
        let unsent = Vec::new();
        Self { transfer, path, part_bytes, unsent, written: 0, parts: None, has_failed: false }
    }

    /// Completes the upload, and returns the file's size.
    pub fn finish(mut self) -> io::Result<u64> {
        self.must_be_whole()?;
        let (transfer, rest) = (self.transfer, mem::take(&mut self.unsent).into());
        match &mut self.parts {
            None => transfer.run(transfer.objects.store.put(&self.path, rest))?,
            Some(parts) => {
                transfer.run(async { parts.put_part(rest).await })?;
                transfer.run(parts.complete())?
            }
        };
        self.parts = None;
        Ok(self.written)
    }

    fn must_be_whole(&self) -> io::Result<()> {
        if self.has_failed { Err(io::Error::other("a part could not be sent")) } else { Ok(()) }
    }

    fn send_part(&mut self) -> io::Result<()> {
        let transfer = self.transfer;
        let parts = match &mut self.parts {
            Some(parts) => parts,
            None => {
                // Wait briefly even during a shutdown: only the response has the id needed to
                // abort.
                let began = Instant::now();
                let is_over = || began.elapsed() > GRACE && (transfer.is_abandoned)();
                let begin = transfer.objects.store.put_multipart(&self.path);
                self.parts.insert(transfer.run_until(&is_over, begin)?)
            }
        };
        let part = mem::take(&mut self.unsent).into();
        transfer.run(async { parts.put_part(part).await })
    }
}

impl Write for Upload<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.must_be_whole()?;
        if self.unsent.len() == self.part_bytes && !bytes.is_empty() {
            self.send_part().inspect_err(|_| self.has_failed = true)?;
        }
        // Some servers want every part but the last to have the same size.
        let count = bytes.len().min(self.part_bytes - self.unsent.len());
        self.unsent.extend_from_slice(&bytes[..count]);
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload<'_> {
    fn drop(&mut self) {
        if let Some(mut parts) = self.parts.take() {
            let began = Instant::now();
            let _ = self.transfer.run_until(&|| began.elapsed() > GRACE, parts.abort());
        }
    }
}
