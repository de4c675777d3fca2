//! A file in `data_dir` that records which servers hold the node's data. A node that has lost a
//! setting would otherwise start on empty files, treat every link as unknown and issue aliases
//! again.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::{settings::Settings, toml_file};

const FILE: &str = "location.toml";
const HEADER: &str = "# Where this node's data is. It does not start without these settings.\n";
const DATABASE: &str = "database";

/// Each setting's name, and its URL without credentials.
type Note = BTreeMap<String, String>;

fn of(settings: &Settings) -> Note {
    let urls = [
        (DATABASE, settings.database.as_ref().map(ToString::to_string)),
        ("analytics", settings.analytics.as_ref().map(ToString::to_string)),
    ];
    urls.into_iter().filter_map(|(name, url)| Some((name.to_owned(), url?))).collect()
}

/// Refuses settings that lack a server which this `data_dir` was used with.
pub fn must_be_given(settings: &Settings) -> Result<()> {
    let (given, dir) = (of(settings), &settings.data_dir);
    if let Some((name, url)) = read(dir)?.into_iter().find(|(name, _)| !given.contains_key(name)) {
        bail!(
            "the data of {} is in {url}; set {name}, or to go on without that data, delete its \
             line in {}",
            dir.display(),
            path(dir).display()
        );
    }
    Ok(())
}

/// Refuses an empty database for a node that has used one before. A changed URL alone is allowed.
#[cfg(feature = "cluster")]
pub async fn must_not_be_new(
    settings: &Settings,
    directory: &dyn hopwell_core::ports::Directory,
) -> Result<()> {
    let dir = &settings.data_dir;
    if let Some(url) = read(dir)?.get(DATABASE)
        && directory.users().await?.is_empty()
    {
        bail!(
            "the database is empty, but the data of {} was in {url}; give that database, or to \
             start afresh, delete {}",
            dir.display(),
            path(dir).display()
        );
    }
    Ok(())
}

/// Writes the note. A failure is only logged, because redirects must also start on a full disk.
pub fn remember(settings: &Settings) {
    if let Err(error) = write(&settings.data_dir, &of(settings)) {
        tracing::warn!("{error:#}");
    }
}

/// Removes `database` from the note, when the SQLite files in `dir` hold the deployment again.
pub fn forget_database(dir: &Path) -> Result<()> {
    let mut note = read(dir)?;
    note.remove(DATABASE);
    write(dir, &note)
}

fn path(dir: &Path) -> PathBuf {
    dir.join(FILE)
}

fn read(dir: &Path) -> Result<Note> {
    // An unreadable directory counts as having no note. Opening the database then explains the
    // problem.
    if path(dir).exists() { toml_file::read(&path(dir)) } else { Ok(Note::new()) }
}

fn write(dir: &Path, note: &Note) -> Result<()> {
    if read(dir)? == *note {
        return Ok(());
    }
    let lines = note.iter().map(|(name, url)| format!("{name} = {url:?}\n"));
    let write = || -> io::Result<()> {
        let mut file = NamedTempFile::new_in(dir)?;
        file.write_all(lines.fold(HEADER.to_owned(), |text, line| text + &line).as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist(path(dir)).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path(dir).display()))
}
