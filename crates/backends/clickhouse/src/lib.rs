//! Hopwell's analytics on ClickHouse.
