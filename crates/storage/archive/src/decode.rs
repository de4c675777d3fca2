//! Decodes a row group into clicks.

use std::{io::Cursor, slice, sync::Arc};

use bytes::Bytes;
use hopwell_core::{BatchId, Click, Code, Dimension, Domain, LinkKey, LinkRef, Traits, Visitor};
use jiff::Timestamp;
use parquet::{
    column::reader::ColumnReaderImpl,
    data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type},
    errors::{ParquetError, Result},
    file::{
        metadata::{ColumnChunkMetaData, RowGroupMetaData},
        reader::{ChunkReader, Length},
        serialized_reader::SerializedPageReader,
    },
};

pub(crate) struct Row {
    pub batch: BatchId,
    pub place: u32,
    pub click: Click,
}

/// `bytes` are the file's bytes from the offset `start` on. The caller must have checked the
/// schema.
pub(crate) fn rows(
    group: &RowGroupMetaData,
    start: u64,
    bytes: Bytes,
    dimensions: &[Dimension],
) -> Result<Vec<Row>> {
    let count = group.num_rows().try_into()?;
    let part = Arc::new(Part { start, bytes });
    let mut chunks = Chunks { part, count, rest: group.columns().iter() };
    let mut columns = Columns {
        id: chunks.next::<ByteArrayType>()?,
        at: chunks.next::<Int64Type>()?,
        link_id: chunks.next::<ByteArrayType>()?,
        domain: chunks.next::<ByteArrayType>()?,
        code: chunks.next::<ByteArrayType>()?,
        owner_id: chunks.next::<ByteArrayType>()?,
        visitor: chunks.next::<Int32Type>()?,
        traits: Vec::new(),
    };
    // A dimension that the file lacks stays unknown, and a column that we do not know is skipped.
    while let Some(chunk) = chunks.rest.as_slice().first() {
        match dimensions.iter().find(|it| it.name == chunk.column_descr().name()) {
            Some(&dimension) => columns.traits.push((dimension, chunks.next::<ByteArrayType>()?)),
            None => _ = chunks.rest.next(),
        }
    }
    (0..count).map(|_| columns.next_row().ok_or_else(garbled)).collect()
}

struct Columns {
    id: Column<ByteArray>,
    at: Column<i64>,
    link_id: Column<ByteArray>,
    domain: Column<ByteArray>,
    code: Column<ByteArray>,
    owner_id: Column<ByteArray>,
    visitor: Column<i32>,
    traits: Vec<(Dimension, Column<ByteArray>)>,
}

impl Columns {
    fn next_row(&mut self) -> Option<Row> {
        let (batch, place) = text(self.id.next()?)?.split_once('/')?;
        let domain = Domain::from_stored(self.domain.next().map_or(Some(""), text)?);
        let key = LinkKey { domain, code: Code::from_stored(text(self.code.next()?)?) };
        let owner = match self.owner_id.next() {
            Some(id) => Some(text(id)?.parse().ok()?),
            None => None,
        };
        let link = LinkRef { id: text(self.link_id.next()?)?.parse().ok()?, key, owner };
        let at = Timestamp::from_millisecond(*self.at.next()?).ok()?;
        let visitor =
            self.visitor.next().map_or(Visitor::Bot, |hash| Visitor::Person(hash.cast_unsigned()));
        let mut traits = Traits::default();
        for (dimension, column) in &mut self.traits {
            traits[*dimension] = text(column.next()?)?.into();
        }
        let click = Click { link, at, visitor, traits };
        Some(Row { batch: batch.parse().ok()?, place: place.parse().ok()?, click })
    }
}

fn text(value: &ByteArray) -> Option<&str> {
    str::from_utf8(value.data()).ok()
}

struct Column<T> {
    values: Vec<T>,
    taken: usize,
    /// Parquet's definition levels, with 0 for each null. A required column has none.
    levels: std::vec::IntoIter<i16>,
}

impl<T> Column<T> {
    fn next(&mut self) -> Option<&T> {
        if self.levels.next() == Some(0) {
            return None;
        }
        self.taken += 1;
        self.values.get(self.taken - 1)
    }
}

struct Chunks<'a> {
    part: Arc<Part>,
    count: usize,
    rest: slice::Iter<'a, ColumnChunkMetaData>,
}

impl Chunks<'_> {
    fn next<T: DataType>(&mut self) -> Result<Column<T::T>> {
        let chunk = self.rest.next().ok_or_else(garbled)?;
        let pages = SerializedPageReader::new(self.part.clone(), chunk, self.count, None)?;
        let mut reader = ColumnReaderImpl::<T>::new(chunk.column_descr_ptr(), Box::new(pages));
        let (mut values, mut levels) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.count, Some(&mut levels), None, &mut values)?;
        let column = Column { values, taken: 0, levels: levels.into_iter() };
        if rows == self.count { Ok(column) } else { Err(garbled()) }
    }
}

/// A range of a file's bytes, addressed by offsets in the whole file.
struct Part {
    start: u64,
    bytes: Bytes,
}

impl Part {
    fn offset(&self, in_file: u64) -> Result<u64> {
        in_file.checked_sub(self.start).ok_or_else(garbled)
    }
}

impl Length for Part {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Part {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = Cursor::new(self.bytes.clone());
        reader.set_position(self.offset(start)?);
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.bytes.get_bytes(self.offset(start)?, length)
    }
}

fn garbled() -> ParquetError {
    ParquetError::General("it does not hold clicks".into())
}
