//! Implements every port on four SQLite files in one directory: one for links and accounts, one
//! for clicks, so that clicks never hold up links, one for the spool, and one for the search index.
//!
//! This crate is internal: its interface may change in any release.

mod analytics;
pub mod backup;
mod columns;
mod connection;
mod data_dir;
mod database;
mod directory;
mod links;
mod readers;
mod schema;
mod search;
mod spool;
pub mod transfer;
mod writer;

use std::{fs::File, path::Path, sync::Arc};

pub use analytics::ClicksFile;
pub use data_dir::OpenError;
use database::Database;
pub use directory::directory_row;
use hopwell_core::ports::{Directory, Ports, Spool, StoreError};
use schema::{CLICKS, MAIN, SPOOL, Schema};

/// Opens a data directory for a server, and locks it until the ports are dropped. Creates or
/// migrates the files as needed.
pub fn open(dir: &Path) -> Result<Ports, OpenError> {
    data_dir::refuse_if_half_restored(dir)?;
    let [clicks, spool] = [&CLICKS, &SPOOL].map(|schema| has_been_used(dir, schema));
    match (version_for_writing(dir, &MAIN)?, clicks?, spool?) {
        (0, true, _) => return Err(OpenError::LinksMissing(dir.join(MAIN.file))),
        (0, false, true) => return Err(OpenError::OnlySpool(dir.to_owned())),
        _ => {}
    }
    let lock = Arc::new(data_dir::claim(dir)?);
    let main = Arc::new(Database::open(dir, &MAIN, Some(lock.clone()))?);
    let clicks =
        open_if_possible(dir, &CLICKS, &lock, |db| analytics::copy_imported_totals(dir, db));
    let analytics = Arc::new(analytics::SqliteAnalytics::new(Arc::new(clicks), dir));
    Ok(Ports {
        links: Arc::new(links::SqliteLinks(main.clone())),
        search: Arc::new(search::SqliteSearch::open(dir, main.clone(), &lock)),
        changes: None,
        shared_cache: None,
        directory: directory::open(main.clone()),
        ids: directory::open(main),
        spool: Arc::new(spool::SqliteSpool(open_if_possible(dir, &SPOOL, &lock, |_| Ok(())))),
        click_sink: analytics.clone(),
        analytics,
    })
}

/// Opens only the spool, for a server whose links, accounts and clicks are elsewhere.
pub fn open_spool(dir: &Path) -> Result<Arc<dyn Spool>, OpenError> {
    has_been_used(dir, &SPOOL)?;
    let lock = Arc::new(data_dir::claim(dir)?);
    // The `hopwell.db` that a transfer left behind is read at every start, so it is migrated too.
    if (1..MAIN.version()).contains(&MAIN.stored_version(dir)?) {
        Database::open(dir, &MAIN, None)?;
    }
    Ok(Arc::new(spool::SqliteSpool(open_if_possible(dir, &SPOOL, &lock, |_| Ok(())))))
}

fn version_for_writing(dir: &Path, schema: &Schema) -> Result<u32, OpenError> {
    let path = dir.join(schema.file);
    if path.exists() {
        database::must_be_writable(&path)?;
    }
    schema.stored_version(dir)
}

/// Checks whether the clicks or spool file has been used. A damaged file counts as used; only one
/// that is too new or unwritable is an error.
fn has_been_used(dir: &Path, schema: &Schema) -> Result<bool, OpenError> {
    match version_for_writing(dir, schema) {
        Err(error @ (OpenError::Newer { .. } | OpenError::Unwritable { .. })) => Err(error),
        version => Ok(!matches!(version, Ok(0))),
    }
}

/// Opens the clicks or spool file. Redirects need neither, so a failure does not stop the start.
fn open_if_possible(
    dir: &Path,
    schema: &Schema,
    lock: &Arc<File>,
    finish: impl Fn(&mut rusqlite::Connection) -> rusqlite::Result<()>,
) -> Database {
    let open = |_| Database::open_and(dir, schema, Some(lock.clone()), finish);
    schema.stored_version(dir).and_then(open).unwrap_or_else(|error| {
        let file = schema.file;
        let cause = match error {
            OpenError::DiskFull(_) | OpenError::Unwritable { .. } => {
                StoreError::Unavailable(format!(
                    "{file} could not be written at the start; make room on the disk, and restart"
                ))
            }
            _ => StoreError::Damaged(format!(
                "{file} cannot be opened; restore a backup, or move it and its -wal file away and \
                 restart"
            )),
        };
        tracing::error!(%error, "redirects work, but {cause}");
        Database::failing(cause, lock.clone())
    })
}

/// Opens the accounts of an existing data directory, whether or not a server is running on it.
pub fn open_directory(dir: &Path) -> Result<Arc<dyn Directory>, OpenError> {
    Ok(directory::open(open_beside_server(dir, &MAIN)?))
}

fn open_beside_server(dir: &Path, schema: &Schema) -> Result<Arc<Database>, OpenError> {
    data_dir::refuse_if_half_restored(dir)?;
    // `stored_version` would mistake a directory that may not be entered for an empty one.
    if !dir.join(schema.file).try_exists().map_err(|cause| OpenError::io(dir, cause))? {
        return Err(OpenError::NoData(dir.to_owned()));
    }
    if schema.stored_version(dir)? < schema.version() {
        return Err(OpenError::Older(dir.to_owned()));
    }
    Ok(Arc::new(Database::open(dir, schema, None)?))
}
