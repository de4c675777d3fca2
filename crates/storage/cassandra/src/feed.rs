//! The change feed, whose order rests on no clock.
//!
//! Each process numbers its own notices in a log of its own, and then publishes the log's length.
//! A reader keeps its place in every log. All the lengths are in one small partition, so a poll
//! that finds nothing is one read.

mod holes;
mod overtakers;
mod reader;
mod writer;

use hopwell_core::ports::FEED_RETENTION;
pub(crate) use writer::FeedWriter;

const NOTICES_PER_PAGE: i64 = 10_000;
/// Of a notice, and of a log's length.
const LIFETIME_SECONDS: i32 = FEED_RETENTION.as_secs() as i32 + 3_600;
