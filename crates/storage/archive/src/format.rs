//! What a file holds. It is a stored format, which other programs read too.

use std::sync::Arc;

use parquet::{
    basic::Compression,
    errors::Result,
    file::properties::{EnabledStatistics, WriterProperties},
    schema::{parser::parse_message_type, types::TypePtr},
};

pub(crate) const VERSION: u32 = 1;
pub(crate) const VERSION_KEY: &str = "hopwell.format";
/// The CRC-32 of the [outline](crate::outline), and then of each row group. The library writes no
/// checksums of pages, and Snappy has none.
pub(crate) const CHECKSUMS_KEY: &str = "hopwell.crc32";

/// The place of `at` among the columns.
pub(crate) const AT: usize = 1;

/// The breakdowns are in the order of [`hopwell_core::Dimension::ALL`].
const SCHEMA: &str = "message click {
    required binary id (STRING);
    required int64 at (TIMESTAMP(MILLIS, true));
    required binary link_id (STRING);
    optional binary domain (STRING);
    required binary code (STRING);
    optional binary owner_id (STRING);
    optional int32 visitor (INTEGER(32, false));
    required binary country (STRING);
    required binary region (STRING);
    required binary city (STRING);
    required binary referrer (STRING);
    required binary device (STRING);
    required binary browser (STRING);
    required binary os (STRING);
    required binary source (STRING);
    required binary variant (STRING);
}";

pub(crate) fn schema() -> Result<TypePtr> {
    parse_message_type(SCHEMA).map(Arc::new)
}

pub(crate) fn properties() -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        // The other columns are in no order, so their bounds would rule nothing out.
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled("at".into(), EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for varied in ["id", "at", "visitor"] {
        properties = properties.set_column_dictionary_enabled(varied.into(), false);
    }
    properties.build()
}
