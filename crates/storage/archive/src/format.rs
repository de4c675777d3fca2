//! The files' schema and metadata. They are a stored format, which other programs read too.

use std::sync::Arc;

use hopwell_core::Dimension;
use parquet::{
    basic::Compression,
    errors::Result,
    file::properties::{EnabledStatistics, WriterProperties},
    schema::{
        parser::parse_message_type,
        types::{SchemaDescriptor, TypePtr},
    },
};

pub(crate) const VERSION: u32 = 1;
pub(crate) const VERSION_KEY: &str = "hopwell.format";
/// The CRC-32 of the [outline](crate::outline), and then of each row group. The library writes no
/// checksums of pages, and Snappy has none.
pub(crate) const CHECKSUMS_KEY: &str = "hopwell.crc32";

/// The index of the column `at`.
pub(crate) const AT: usize = 1;

/// The columns that come before those of the dimensions.
const CLICK_COLUMNS: [&str; 7] = [
    "required binary id (STRING);",
    "required int64 at (TIMESTAMP(MILLIS, true));",
    "required binary link_id (STRING);",
    "optional binary domain (STRING);",
    "required binary code (STRING);",
    "optional binary owner_id (STRING);",
    "optional int32 visitor (INTEGER(32, false));",
];

/// Returns the schema of a file that has the fixed dimensions, and then the extra ones named.
pub(crate) fn schema(extra: &[&str]) -> Result<TypePtr> {
    let fixed = Dimension::ALL.into_iter().take(Dimension::FIXED).map(|it| -> &str { it.name });
    let mut columns = CLICK_COLUMNS.concat();
    for name in fixed.chain(extra.iter().copied()) {
        columns += &format!("required binary {name} (STRING);");
    }
    parse_message_type(&format!("message click {{ {columns} }}")).map(Arc::new)
}

/// Returns the names of the extra dimensions that a file has. It may have been written by an older
/// or a newer version.
pub(crate) fn extra_names(schema: &SchemaDescriptor) -> Vec<&str> {
    let extra = schema.columns().iter().skip(CLICK_COLUMNS.len() + Dimension::FIXED);
    extra.map(|column| column.name()).collect()
}

pub(crate) fn properties() -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        // Only `at` gets statistics. The other columns are unsorted, so their bounds would rule
        // nothing out.
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled("at".into(), EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for varied in ["id", "at", "visitor"] {
        properties = properties.set_column_dictionary_enabled(varied.into(), false);
    }
    properties.build()
}
