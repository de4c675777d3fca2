//! The two records of the ids that have been issued: the high-water mark, and the floor under it.

use std::path::Path;

use hopwell_core::mint::LengthPolicy;
use rusqlite::Result;

use crate::{connection::connect, database::prepare_for_writing, schema::MAIN};

/// Returns the first id that the data in `dir` knows to be unused.
pub(super) fn read(dir: &Path) -> Result<u64> {
    let sql = "SELECT max(mark, coalesce((SELECT floor FROM issuance), 0)) FROM high_water_mark";
    MAIN.inspect(dir)?.query_one(sql, [], |row| row.get(0))
}

/// Sets the mark and the floor, and empties the write-ahead log so that the file can be moved
/// alone.
pub(super) fn set(dir: &Path, next_id: u64) -> Result<()> {
    let mut db = connect(&dir.join(MAIN.file))?;
    prepare_for_writing(&mut db, &MAIN)?;
    db.execute("UPDATE high_water_mark SET mark = ?", [next_id])?;
    // If no code was generated yet, the first block will lower this length to the true one.
    db.execute(
        "INSERT INTO issuance (only, floor, shortest_length) VALUES (1, ?1, ?2)
         ON CONFLICT DO UPDATE SET floor = ?1",
        (next_id, LengthPolicy::MIN_LENGTHS.end()),
    )?;
    // Closing the connection would checkpoint too, but would not report a failure.
    db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}
