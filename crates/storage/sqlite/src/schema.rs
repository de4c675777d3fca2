//! The files' formats. A file's `user_version` is the number of migrations that it has had.

use std::{path::Path, time::Duration};

use hopwell_directory::migration_for_sqlite;
use rusqlite::{Connection, OpenFlags, TransactionBehavior, config::DbConfig};

use crate::{OpenError, connection};

/// "Hopw" in ASCII.
const APPLICATION_ID: i32 = 0x486F_7077;

pub(crate) struct Schema {
    pub file: &'static str,
    /// Append only: a migration that has been released is never edited.
    migrations: &'static [&'static str],
    /// These follow the file's own, whose list must therefore not grow once there are any.
    shared_migrations: &'static [&'static str],
    pub writer_pragmas: &'static str,
    /// The least time between two synced commits. `None` leaves syncing to the pragmas.
    pub sync_every: Option<Duration>,
}

pub(crate) const MAIN: Schema = Schema {
    file: "hopwell.db",
    migrations: &[
        include_str!("../migrations/main/001_initial.sql"),
        include_str!("../migrations/main/002_visitor_keys_and_issuers.sql"),
        include_str!("../migrations/main/003_sent_forms.sql"),
        include_str!("../migrations/main/004_extra_link_fields.sql"),
    ],
    shared_migrations: hopwell_directory::MIGRATIONS,
    // Without `fullfsync`, macOS acknowledges what the drive has only cached.
    writer_pragmas: "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                     PRAGMA wal_autocheckpoint = 4000;
                     PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
    sync_every: None,
};

pub(crate) const CLICKS: Schema = Schema {
    file: "clicks.db",
    migrations: &[
        include_str!("../migrations/clicks/001_initial.sql"),
        include_str!("../migrations/clicks/002_unused_labels.sql"),
        include_str!("../migrations/clicks/003_reports_by_owner.sql"),
    ],
    shared_migrations: &[],
    // Pages are large, since aggregating clicks rewrites most of them and each costs system calls.
    // Checkpoints are small, since a long one holds up the redirects on its core.
    writer_pragmas: "PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL;
                     PRAGMA wal_autocheckpoint = 250; PRAGMA secure_delete = ON;",
    // Aggregation makes hundreds of commits, and syncing each would cost more than the clicks do.
    sync_every: Some(Duration::from_millis(500)),
};

pub(crate) const SPOOL: Schema = Schema {
    file: "spool.db",
    migrations: &[
        include_str!("../migrations/spool/001_initial.sql"),
        include_str!("../migrations/spool/002_keys_of_chores.sql"),
    ],
    shared_migrations: &[],
    // Commits are synced, so that what the spool has accepted survives a power failure.
    writer_pragmas: "PRAGMA auto_vacuum = FULL; PRAGMA synchronous = FULL;
                     PRAGMA secure_delete = ON;",
    sync_every: None,
};

pub(crate) const SEARCH: Schema = Schema {
    file: "search.db",
    migrations: &[include_str!("../migrations/search/001_initial.sql")],
    shared_migrations: &[],
    // Commits are synced, because the writes that they index then leave the queue in `hopwell.db`.
    writer_pragmas: "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;",
    sync_every: None,
};

impl Schema {
    pub fn version(&self) -> u32 {
        (self.migrations.len() + self.shared_migrations.len()) as u32
    }

    /// Returns the version of the file in `dir`, or 0 if there is none, and changes nothing. Fails
    /// for a newer version or another program's file.
    pub fn stored_version(&self, dir: &Path) -> Result<u32, OpenError> {
        let path = dir.join(self.file);
        if !path.exists() {
            return Ok(0);
        }
        let header = connection::even_if_disk_is_full(&path, || {
            self.inspect(dir)?.query_row(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version",
                [],
                |row| <(i32, u32, u32)>::try_from(row),
            )
        });
        match header {
            Ok((0, 0, 0)) => Ok(0),
            Ok((APPLICATION_ID, found, _)) if found <= self.version() => Ok(found),
            Ok((APPLICATION_ID, found, _)) => {
                Err(OpenError::Newer { path, found, known: self.version() })
            }
            Ok(_) => Err(OpenError::Foreign(path)),
            Err(cause) => Err(OpenError::database(&path, cause)),
        }
    }

    /// Opens a connection for reading, which leaves the files as it found them.
    pub fn inspect(&self, dir: &Path) -> rusqlite::Result<Connection> {
        // On closing, a writable connection would fold an existing log into the file, and a
        // read-only one would leave a new log behind.
        let flags = match dir.join(format!("{}-wal", self.file)).exists() {
            true => OpenFlags::SQLITE_OPEN_READ_ONLY,
            false => OpenFlags::SQLITE_OPEN_READ_WRITE,
        };
        connection::open(&dir.join(self.file), flags)
    }

    /// Applies the missing migrations, all or none. A file that is up to date is not locked.
    pub fn migrate(&self, connection: &mut Connection) -> rusqlite::Result<()> {
        let applied: usize =
            connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if applied >= self.version() as usize {
            return Ok(());
        }
        // The triggers with which `admin copy` freezes its source would refuse the changes.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        let migrated = self.apply(connection, applied);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, true).and(migrated)
    }

    fn apply(&self, connection: &mut Connection, applied: usize) -> rusqlite::Result<()> {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let own = self.migrations.iter().map(|sql| sql.to_string());
        let shared = self.shared_migrations.iter().map(|sql| migration_for_sqlite(sql));
        for migration in own.chain(shared).skip(applied) {
            transaction.execute_batch(&migration)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", self.version())?;
        transaction.commit()
    }
}

#[cfg(test)]
mod tests;
