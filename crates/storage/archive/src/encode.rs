//! Builds one Parquet file in memory.

mod rows;

use std::{mem, sync::Arc};

use bytes::Bytes;
use hopwell_core::{Click, Dimension};
use parquet::{
    errors::{ParquetError, Result},
    file::{metadata::KeyValue, writer::SerializedFileWriter},
};
use rows::Rows;

use crate::{format, outline::Outline};

/// These bound a row group, whose clicks take ten times their final size until it is encoded.
const GROUP_ROWS: usize = 16_384;
const GROUP_BYTES: usize = 8 << 20;
/// Estimates of the library's memory: its buffer and schema, and its metadata for each row group.
const FILE_OVERHEAD: usize = 16 << 10;
const GROUP_OVERHEAD: usize = 8 << 10;

pub(crate) struct Encoder {
    file: SerializedFileWriter<Vec<u8>>,
    dimensions: &'static [Dimension],
    waiting: Rows,
    outlines: Vec<Outline>,
    checksums: Vec<u32>,
}

impl Encoder {
    pub fn new(dimensions: &'static [Dimension]) -> Result<Self> {
        let properties = Arc::new(format::properties());
        let schema = format::schema(&extra_names(dimensions))?;
        let file = SerializedFileWriter::new(Vec::new(), schema, properties)?;
        let waiting = Rows::new(dimensions);
        Ok(Self { file, dimensions, waiting, outlines: Vec::new(), checksums: Vec::new() })
    }

    /// `batch` is the batch's id.
    pub fn add(&mut self, batch: &str, place: usize, click: &Click) -> Result<()> {
        self.waiting.push(batch, place, click);
        let is_full = self.waiting.len() >= GROUP_ROWS || self.waiting.bytes() >= GROUP_BYTES;
        if is_full { self.end_group() } else { Ok(()) }
    }

    pub fn bytes(&self) -> usize {
        let overhead = FILE_OVERHEAD + GROUP_OVERHEAD * self.outlines.len();
        overhead + self.file.bytes_written() + self.waiting.bytes()
    }

    pub fn finish(mut self) -> Result<Bytes> {
        if self.waiting.len() > 0 {
            self.end_group()?;
        }
        let of_footer = Outline::checksum(&self.outlines, &extra_names(self.dimensions));
        let checksums = [of_footer].into_iter().chain(self.checksums);
        let checksums = Vec::from_iter(checksums.map(|crc| format!("{crc:08x}"))).join(" ");
        for (key, value) in
            [(format::VERSION_KEY, format::VERSION.to_string()), (format::CHECKSUMS_KEY, checksums)]
        {
            self.file.append_key_value_metadata(KeyValue::new(key.into(), value));
        }
        self.file.into_inner().map(Bytes::from)
    }

    fn end_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        mem::replace(&mut self.waiting, Rows::new(self.dimensions)).write(&mut group)?;
        let outline = Outline::of(&*group.close()?)
            .ok_or_else(|| ParquetError::General("a row group has no statistics".into()))?;
        self.file.flush()?;
        let written = &self.file.inner()[outline.bytes.start as usize..outline.bytes.end as usize];
        self.checksums.push(crc32fast::hash(written));
        self.outlines.push(outline);
        Ok(())
    }
}

fn extra_names(dimensions: &[Dimension]) -> Vec<&'static str> {
    dimensions.iter().filter(|it| it.is_extra()).map(|it| it.name).collect()
}
