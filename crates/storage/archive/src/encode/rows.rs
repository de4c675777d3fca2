//! Buffers clicks by column, with no allocation for each value.

use std::io::Write;

use bytes::Bytes;
use hopwell_core::{Click, Dimension, Visitor};
use parquet::{
    data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type},
    errors::{ParquetError, Result},
    file::writer::SerializedRowGroupWriter,
};
use uuid::{Uuid, fmt::Hyphenated};

type Group<'a> = SerializedRowGroupWriter<'a, Vec<u8>>;

/// An optional column has a level for each row: 1 if it has a value, and 0 for null.
#[derive(Default)]
pub(super) struct Rows {
    id: Texts,
    at: Vec<i64>,
    link_id: Texts,
    domain: (Texts, Vec<i16>),
    code: Texts,
    owner_id: (Texts, Vec<i16>),
    visitor: (Vec<i32>, Vec<i16>),
    traits: Vec<(Dimension, Texts)>,
}

impl Rows {
    pub fn new(dimensions: &[Dimension]) -> Self {
        let traits = dimensions.iter().map(|&dimension| (dimension, Texts::default())).collect();
        Self { traits, ..Self::default() }
    }

    pub fn push(&mut self, batch: &str, place: usize, click: &Click) {
        // Writing to a `Vec` cannot fail.
        let _ = write!(self.id.joined, "{batch}/{place}");
        self.id.end_value();
        self.at.push(click.at.as_millisecond());
        self.link_id.push_uuid(click.link.id.to_bytes());
        let domain = click.link.key.domain.host().map(|host| self.domain.0.push(host));
        self.domain.1.push(domain.is_some().into());
        self.code.push(click.link.key.code.as_str());
        let owner = click.link.owner.map(|owner| self.owner_id.0.push_uuid(owner.to_bytes()));
        self.owner_id.1.push(owner.is_some().into());
        if let Visitor::Person(hash) = click.visitor {
            self.visitor.0.push(hash.cast_signed());
        }
        self.visitor.1.push((click.visitor != Visitor::Bot).into());
        self.traits
            .iter_mut()
            .for_each(|(dimension, column)| column.push(&click.traits[*dimension]));
    }

    pub fn len(&self) -> usize {
        self.at.len()
    }

    pub fn bytes(&self) -> usize {
        let texts = [&self.id, &self.link_id, &self.domain.0, &self.code, &self.owner_id.0];
        let numbers = size_of::<(i64, i32, [i16; 3])>() * self.len();
        let traits = self.traits.iter().map(|(_, column)| column);
        numbers + texts.into_iter().chain(traits).map(Texts::bytes).sum::<usize>()
    }

    /// Writes the columns in the order of the schema.
    pub fn write(self, group: &mut Group<'_>) -> Result<()> {
        self.id.write(group, None)?;
        column::<Int64Type>(group, &self.at, None)?;
        self.link_id.write(group, None)?;
        self.domain.0.write(group, Some(&self.domain.1))?;
        self.code.write(group, None)?;
        self.owner_id.0.write(group, Some(&self.owner_id.1))?;
        column::<Int32Type>(group, &self.visitor.0, Some(&self.visitor.1))?;
        self.traits.into_iter().try_for_each(|(_, values)| values.write(group, None))
    }
}

#[derive(Default)]
struct Texts {
    joined: Vec<u8>,
    ends: Vec<u32>,
}

impl Texts {
    fn push(&mut self, text: &str) {
        self.joined.extend_from_slice(text.as_bytes());
        self.end_value();
    }

    fn push_uuid(&mut self, id: [u8; 16]) {
        self.push(Uuid::from_bytes(id).hyphenated().encode_lower(&mut [0; Hyphenated::LENGTH]));
    }

    fn end_value(&mut self) {
        self.ends.push(self.joined.len() as u32);
    }

    fn bytes(&self) -> usize {
        self.joined.len() + size_of_val(&self.ends[..])
    }

    fn write(self, group: &mut Group<'_>, levels: Option<&[i16]>) -> Result<()> {
        let (joined, mut start) = (Bytes::from(self.joined), 0);
        let values = self.ends.into_iter().map(|end| {
            let value = joined.slice(start..end as usize);
            start = end as usize;
            ByteArray::from(value)
        });
        column::<ByteArrayType>(group, &Vec::from_iter(values), levels)
    }
}

fn column<T: DataType>(
    group: &mut Group<'_>,
    values: &[T::T],
    levels: Option<&[i16]>,
) -> Result<()> {
    let missing = || ParquetError::General("the schema lacks a column".into());
    let mut column = group.next_column()?.ok_or_else(missing)?;
    column.typed::<T>().write_batch(values, levels, None)?;
    column.close()
}
