use hopwell_core::{Destination, Domain, DomainSettings};
use rusqlite::{Connection, Result};

use crate::columns::{Statements, text};

pub(super) fn all(db: &Connection) -> Result<Vec<DomainSettings>> {
    db.all("SELECT domain, home, not_found, retired FROM sites", [], |row| {
        Ok(DomainSettings {
            domain: Domain::from_stored(text(row, 0)?),
            home: row.get::<_, Option<_>>(1)?.map(Destination::from_stored),
            not_found: row.get::<_, Option<_>>(2)?.map(Destination::from_stored),
            is_retired: row.get(3)?,
        })
    })
}

pub(super) fn put(db: &Connection, site: &DomainSettings) -> Result<()> {
    let [home, not_found] =
        [&site.home, &site.not_found].map(|page| page.as_ref().map(Destination::as_str));
    let row = (site.domain.as_stored(), home, not_found, site.is_retired);
    db.run("REPLACE INTO sites VALUES (?, ?, ?, ?)", row).map(drop)
}

pub(super) fn remove(db: &Connection, domain: &Domain) -> Result<bool> {
    Ok(db.run("DELETE FROM sites WHERE domain = ? AND retired", [domain.as_stored()])? == 1)
}
