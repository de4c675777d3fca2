//! Every port on SQLite files in one directory: one for links and accounts, one for clicks, so
//! that clicks never hold up links, and one for the spool.
//!
//! This crate is internal: its interface may change in any release.

mod analytics;
pub mod backup;
mod columns;
mod data_dir;
mod database;
mod directory;
mod ids;
mod links;
pub mod moving;
mod readers;
mod schema;
mod spool;
mod writer;

use std::{path::Path, sync::Arc};

pub use analytics::ClicksFile;
pub use data_dir::OpenError;
use database::Database;
use hopwell_core::ports::{Directory, Ports, Spool};
use schema::{CLICKS, MAIN, SPOOL};

/// Opens a data directory for a server, which then has it to itself until the ports are dropped.
/// It creates or migrates what it must.
pub fn open(dir: &Path) -> Result<Ports, OpenError> {
    data_dir::must_be_whole(dir)?;
    let main_version = MAIN.stored_version(dir)?;
    if CLICKS.stored_version(dir).map_err(OpenError::of_clicks)? > 0 && main_version == 0 {
        return Err(OpenError::LinksMissing(dir.join(MAIN.file)));
    }
    SPOOL.stored_version(dir).map_err(OpenError::of_clicks)?;
    let lock = Arc::new(data_dir::claim(dir)?);
    let main = Arc::new(Database::open(dir, &MAIN, Some(lock.clone()))?);
    let for_clicks =
        |schema| Database::open(dir, schema, Some(lock.clone())).map_err(OpenError::of_clicks);
    let analytics = Arc::new(analytics::SqliteAnalytics::new(for_clicks(&CLICKS)?, dir));
    Ok(Ports {
        links: Arc::new(links::SqliteLinks(main.clone())),
        changes: None,
        shared_cache: None,
        directory: Arc::new(directory::SqliteDirectory(main.clone())),
        ids: Arc::new(ids::SqliteIds(main)),
        spool: Arc::new(spool::SqliteSpool(for_clicks(&SPOOL)?)),
        click_sink: analytics.clone(),
        analytics,
    })
}

/// The same for a server whose links, accounts and clicks are elsewhere.
pub fn open_spool(dir: &Path) -> Result<Arc<dyn Spool>, OpenError> {
    SPOOL.stored_version(dir).map_err(OpenError::of_clicks)?;
    let lock = Arc::new(data_dir::claim(dir)?);
    let spool = Database::open(dir, &SPOOL, Some(lock)).map_err(OpenError::of_clicks)?;
    Ok(Arc::new(spool::SqliteSpool(spool)))
}

/// Opens the accounts of an existing data directory, whether or not a server is running on it.
pub fn open_directory(dir: &Path) -> Result<Arc<dyn Directory>, OpenError> {
    Ok(Arc::new(directory::SqliteDirectory(open_beside_server(dir)?)))
}

fn open_beside_server(dir: &Path) -> Result<Arc<Database>, OpenError> {
    data_dir::must_be_whole(dir)?;
    // The lookup below would take a directory that may not be entered for one with no data.
    if !dir.join(MAIN.file).try_exists().map_err(|cause| OpenError::io(dir, cause))? {
        return Err(OpenError::NoData(dir.to_owned()));
    }
    if MAIN.stored_version(dir)? < MAIN.version() {
        return Err(OpenError::Older(dir.to_owned()));
    }
    Ok(Arc::new(Database::open(dir, &MAIN, None)?))
}
