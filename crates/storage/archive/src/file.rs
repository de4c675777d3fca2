//! Reads one stored file by byte ranges, and verifies it.

use std::{fmt::Display, ops::Range};

use bytes::Bytes;
use hopwell_core::{
    Dimension,
    ports::{StoreError, StoreResult},
};
use hopwell_object_store::{Objects, is_missing};
use object_store::{ObjectStoreExt, path::Path};
use parquet::file::{
    FOOTER_SIZE,
    metadata::{FooterTail, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData},
};

use crate::{
    decode::{self, Row},
    format::{self, CHECKSUMS_KEY, VERSION, VERSION_KEY},
    outline::Outline,
};

/// The first request reads this much from the end, which covers most footers and all of a small
/// file.
const TAIL_BYTES: u64 = 64 << 10;

pub(crate) struct File {
    objects: Objects,
    path: Path,
    size: u64,
    tail: Bytes,
    pub groups: Vec<Group>,
}

pub(crate) struct Group {
    pub outline: Outline,
    checksum: u32,
    metadata: RowGroupMetaData,
}

impl File {
    pub async fn open(objects: &Objects, path: &Path, size: u64) -> StoreResult<Self> {
        let (objects, path) = (objects.clone(), path.clone());
        let mut file = Self { objects, path, size, tail: Bytes::new(), groups: Vec::new() };
        let footer = file.footer().await?;
        file.must_know_format(&footer)?;
        file.groups = groups(&footer).ok_or_else(|| file.damaged("its footer is garbled"))?;
        Ok(file)
    }

    pub async fn rows(
        &self,
        group: &Group,
        dimensions: &'static [Dimension],
    ) -> StoreResult<Vec<Row>> {
        let bytes = self.fetch(group.outline.bytes.clone()).await?;
        if crc32fast::hash(&bytes) != group.checksum {
            return Err(self.damaged("a row group does not match its checksum"));
        }
        let (start, metadata) = (group.outline.bytes.start, group.metadata.clone());
        let rows = tokio::task::spawn_blocking(move || {
            decode::rows(&metadata, start, bytes, dimensions).ok()
        });
        rows.await.ok().flatten().ok_or_else(|| self.damaged("a row group is garbled"))
    }

    async fn footer(&mut self) -> StoreResult<ParquetMetaData> {
        self.tail = self.fetch(self.size.saturating_sub(TAIL_BYTES)..self.size).await?;
        let place = || {
            let length = FooterTail::try_new(self.tail.last_chunk()?).ok()?.metadata_length();
            let end = self.size.checked_sub(FOOTER_SIZE as u64)?;
            Some(end.checked_sub(length as u64)?..end)
        };
        let place = place().ok_or_else(|| self.damaged("it is cut short, or is not Parquet"))?;
        let bytes = self.fetch(place).await?;
        ParquetMetaDataReader::decode_metadata(&bytes)
            .map_err(|_| self.damaged("its footer is garbled"))
    }

    fn must_know_format(&self, footer: &ParquetMetaData) -> StoreResult<()> {
        match value(footer, VERSION_KEY).and_then(|text| text.parse::<u32>().ok()) {
            Some(VERSION) => Ok(()),
            Some(found) if found > VERSION => Err(self.damaged(format_args!(
                "a newer Hopwell wrote it (format {found}; this one reads up to {VERSION}); \
                 upgrade Hopwell"
            ))),
            _ => Err(self.damaged("it does not say which format it has")),
        }
    }

    async fn fetch(&self, range: Range<u64>) -> StoreResult<Bytes> {
        if range.end > self.size {
            return Err(self.damaged("it is cut short"));
        }
        if let Some(start) =
            range.start.checked_sub(self.size.saturating_sub(self.tail.len() as u64))
        {
            return Ok(self.tail.slice(start as usize..(start + range.end - range.start) as usize));
        }
        match self.objects.store.get_range(&self.path, range).await {
            Err(error) if is_missing(&error) => Err(self.damaged("it has been removed")),
            fetched => fetched.map_err(|error| self.objects.failure("read", &self.path, &error)),
        }
    }

    fn damaged(&self, fault: impl Display) -> StoreError {
        StoreError::Damaged(format!("{}: {fault}", self.objects.name_of(&self.path)))
    }
}

fn groups(footer: &ParquetMetaData) -> Option<Vec<Group>> {
    let outlines: Vec<_> = footer.row_groups().iter().map(Outline::of).collect::<Option<_>>()?;
    let checksums = value(footer, CHECKSUMS_KEY)?.split(' ');
    let checksums: Option<Vec<_>> =
        checksums.map(|hex| u32::from_str_radix(hex, 16).ok()).collect();
    let (&of_outlines, checksums) = checksums.as_ref()?.split_first()?;
    let extra_names = format::extra_names(footer.file_metadata().schema_descr());
    let is_sound = *footer.file_metadata().schema() == *format::schema(&extra_names).ok()?
        && checksums.len() == outlines.len()
        && of_outlines == Outline::checksum(&outlines, &extra_names);
    let groups = outlines.into_iter().zip(checksums).zip(footer.row_groups().to_vec());
    let groups =
        groups.map(|((outline, &checksum), metadata)| Group { outline, checksum, metadata });
    is_sound.then(|| groups.collect())
}

fn value<'a>(footer: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let pairs = footer.file_metadata().key_value_metadata()?;
    pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
}
