//! Ties `search.db` to the `hopwell.db` that it was built from. If either file were put back from a
//! copy, searches would miss links.
//!
//! Each change of the index proposes a new stamp, `hopwell.db` accepts it, and the index confirms
//! it. After a crash between these steps, the files still share a stamp.

use hopwell_core::NodeId;
use rusqlite::{Connection, Result};

use crate::columns::Statements;

type Stamp = [u8; 16];

const CHECKPOINT: &str = "search-stamp";

pub(super) fn generate() -> Stamp {
    NodeId::generate().to_bytes()
}

pub(super) fn propose(index: &Connection, stamp: Stamp) -> Result<()> {
    index.run("UPDATE stamp SET proposed = ?", [stamp]).map(drop)
}

pub(super) fn accept(main: &Connection, stamp: Stamp) -> Result<()> {
    let sql = "INSERT INTO checkpoints VALUES (?, ?)
               ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes";
    main.run(sql, (CHECKPOINT, stamp)).map(drop)
}

pub(super) fn confirm(index: &Connection) -> Result<()> {
    index.run("UPDATE stamp SET confirmed = proposed", []).map(drop)
}

pub(super) fn is_shared(main: &Connection, index: &Connection) -> Result<bool> {
    let sql = "SELECT bytes FROM checkpoints WHERE name = ?";
    let Some(accepted) = main.first(sql, [CHECKPOINT], |row| row.get::<_, Vec<u8>>(0))? else {
        return Ok(false);
    };
    index.cached("SELECT 1 FROM stamp WHERE ? IN (confirmed, proposed)")?.exists([accepted])
}
