//! The file of an import, which several passes may read at once.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::ControlFlow,
    sync::Arc,
};

use hopwell_core::{InvalidValue, ports::StoreError};
use hopwell_exchange::{Hints, Row, Survey, Unreadable};
use parking_lot::Mutex;
use tokio::{sync::mpsc, task::spawn_blocking};

use crate::{Error, Result};

/// Larger batches are faster, because each one rewrites much of every index. But other writes wait
/// for a batch, and five batches are in memory at once.
const ROWS_PER_BATCH: usize = 10_000;
const BYTES_PER_BATCH: usize = 4 << 20;

#[derive(Clone)]
pub(super) struct Source {
    pub survey: Arc<Survey>,
    file: Arc<Mutex<File>>,
}

/// A reader with its own position. Clones of a `File` would share one.
struct Reader {
    file: Arc<Mutex<File>>,
    position: u64,
}

impl Source {
    /// Makes the first pass, which fails if the file as a whole is unreadable.
    pub async fn open(mut file: File, hints: Hints) -> Result<Self> {
        let opened = spawn_blocking(move || {
            let survey = hopwell_exchange::survey(&mut file, hints).map_err(refusal)?;
            Ok(Self { survey: survey.into(), file: Arc::new(file.into()) })
        });
        opened.await.map_err(StoreError::unavailable)?
    }

    /// Reads the whole file on another thread.
    pub async fn fold<T: Send + 'static>(
        &self,
        mut state: T,
        mut each: impl FnMut(&mut T, Row) + Send + 'static,
    ) -> Result<T> {
        let source = self.clone();
        let folded = spawn_blocking(move || {
            source.read(|row| {
                each(&mut state, row);
                ControlFlow::Continue(())
            })?;
            Ok(state)
        });
        folded.await.map_err(StoreError::unavailable)?
    }

    /// Blocks the thread. Stops early if the receiver is dropped.
    pub fn send_in_batches(&self, batches: &mpsc::Sender<Vec<Row>>) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        self.read(|row| {
            bytes += row.links.iter().flatten().map(|link| link.settings.bytes()).sum::<usize>();
            bytes += row.intended.as_ref().map_or(0, |intended| intended.settings.bytes());
            bytes += row.warnings.iter().map(String::len).sum::<usize>();
            batch.push(row);
            if batch.len() < ROWS_PER_BATCH && bytes < BYTES_PER_BATCH {
                return ControlFlow::Continue(());
            }
            bytes = 0;
            match batches.blocking_send(std::mem::take(&mut batch)) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        })?;
        let _ = batches.blocking_send(batch);
        Ok(())
    }

    fn read(&self, each: impl FnMut(Row) -> ControlFlow<()>) -> Result<()> {
        let mut reader = Reader { file: self.file.clone(), position: 0 };
        self.survey.read(&mut reader, each).map_err(refusal)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&read| self.position += read as u64)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.position))?;
        file.seek(to).inspect(|&position| self.position = position)
    }
}

fn refusal(unreadable: Unreadable) -> Error {
    match unreadable {
        Unreadable::Content(cause) => InvalidValue(cause).into(),
        Unreadable::Io(cause) => StoreError::unavailable(cause).into(),
    }
}
