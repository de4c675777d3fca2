//! Restores the click totals that links were imported with. `hopwell.db` has them too, so a new
//! `clicks.db`, such as one that replaces a damaged file, starts with them.

use std::path::Path;

use hopwell_core::LinkRef;
use rusqlite::{Connection, Result};

use super::{export::is_frozen, links::add_imported};
use crate::{connection::connect, links::each_with_imported_clicks, schema::MAIN};

/// Copies the totals in one transaction, once for each `clicks.db`.
pub(crate) fn copy_imported_totals(dir: &Path, clicks: &mut Connection) -> Result<()> {
    if clicks.query_one("SELECT has_imported_totals FROM upkeep", [], |row| row.get(0))?
        || is_frozen(clicks)?
    {
        return Ok(());
    }
    let transaction = clicks.transaction()?;
    each_with_imported_clicks(&connect(&dir.join(MAIN.file))?, |link| {
        let total = link.import.map_or(0, |import| import.clicks);
        add_imported(&transaction, &[(LinkRef::from(&link), total)])
    })?;
    transaction.execute("UPDATE upkeep SET has_imported_totals = TRUE", [])?;
    transaction.commit()
}
