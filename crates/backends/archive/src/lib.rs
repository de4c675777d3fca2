//! Hopwell's archive of clicks, as Parquet files.
