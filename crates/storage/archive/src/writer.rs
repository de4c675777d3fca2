use std::{
    collections::{BTreeMap, VecDeque, btree_map::Entry},
    error::Error,
    mem,
};

use async_trait::async_trait;
use bytes::Bytes;
use hopwell_core::{
    ClickBatch,
    ports::{ArchiveWriter, StoreError, StoreResult},
};
use jiff::{Timestamp, tz::Offset};
use object_store::{ObjectStoreExt, path::Path};

use crate::{ParquetArchive, encode::Encoder, layout};

const DAY_SECONDS: i64 = 86_400;

type Encoding = Result<(), Box<dyn Error>>;

pub(crate) struct Writer {
    archive: ParquetArchive,
    /// The files being built, by days since 1970.
    open: BTreeMap<i64, Encoder>,
    /// Finished files. Each keeps its name, so that sending it again only replaces it.
    unsent: VecDeque<(Path, Bytes)>,
    /// Set once clicks have been lost. Every later `write` then fails, so that their offsets are
    /// never committed.
    failure: Option<StoreError>,
}

impl Writer {
    pub fn new(archive: ParquetArchive) -> Self {
        Self { archive, open: BTreeMap::new(), unsent: VecDeque::new(), failure: None }
    }

    fn encode(&mut self, step: impl FnOnce(&mut Self) -> Encoding) -> StoreResult<()> {
        if self.failure.is_none() {
            let failure = |cause| StoreError::Damaged(format!("cannot encode clicks: {cause}"));
            self.failure = step(self).err().map(failure);
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn add_rows(&mut self, batch: &ClickBatch) -> Encoding {
        let id = batch.id.to_string();
        for (place, click) in batch.clicks.iter().enumerate() {
            let day = click.at.as_millisecond().div_euclid(1_000 * DAY_SECONDS);
            let file = match self.open.entry(day) {
                Entry::Occupied(file) => file.into_mut(),
                Entry::Vacant(file) => file.insert(Encoder::new(self.archive.dimensions)?),
            };
            file.add(&id, place, click)?;
        }
        Ok(())
    }

    fn finish_files(&mut self) -> Encoding {
        for (day, file) in mem::take(&mut self.open) {
            let day = Offset::UTC.to_datetime(Timestamp::from_second(day * DAY_SECONDS)?).date();
            self.unsent.push_back((layout::new_file(day), file.finish()?));
        }
        Ok(())
    }
}

#[async_trait]
impl ArchiveWriter for Writer {
    fn add(&mut self, batch: &ClickBatch) -> StoreResult<()> {
        self.encode(|writer| writer.add_rows(batch))
    }

    fn bytes(&self) -> usize {
        let unsent = self.unsent.iter().map(|(_, file)| file.len());
        self.open.values().map(Encoder::bytes).chain(unsent).sum()
    }

    async fn write(&mut self) -> StoreResult<()> {
        self.encode(Self::finish_files)?;
        while let Some((path, file)) = self.unsent.front() {
            let sent = self.archive.objects.store.put(path, file.clone().into()).await;
            sent.map_err(|error| self.archive.objects.failure("write", path, &error))?;
            self.unsent.pop_front();
        }
        Ok(())
    }
}
