//! Reloads the file when it changes. Polling also notices a repointed symlink or a new mount.

use std::{
    fs, io, mem,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    thread,
    time::{Duration, SystemTime},
};

use parking_lot::RwLock;

use crate::{BadFile, Current, database::Database};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Watcher {
    path: PathBuf,
    current: Weak<Current>,
    last_seen: Option<FileVersion>,
    last_read: Option<FileVersion>,
}

impl Watcher {
    pub fn begin(path: &Path) -> Result<(Arc<Current>, Self), BadFile> {
        let version = FileVersion::of(path);
        let places = Arc::new(Current(RwLock::new(Database::read(path)?)));
        let current = Arc::downgrade(&places);
        Ok((
            places,
            Self { path: path.to_owned(), current, last_seen: version, last_read: version },
        ))
    }

    pub fn spawn(mut self) -> io::Result<()> {
        let watching = move || {
            while self.current.strong_count() > 0 {
                thread::sleep(POLL_INTERVAL);
                let outcome = self.poll();
                let path = self.path.display();
                match outcome {
                    None => {}
                    Some(Ok(())) => tracing::info!(%path, "the new geoip file is loaded"),
                    Some(Err(error)) => tracing::warn!(
                        %path, %error, "cannot use the new geoip file; the last good one is still used"
                    ),
                }
            }
        };
        thread::Builder::new().name("geoip".to_owned()).spawn(watching).map(drop)
    }

    /// Reloads the file if it is new and has not changed since the previous poll.
    pub fn poll(&mut self) -> Option<Result<(), BadFile>> {
        let version = FileVersion::of(&self.path);
        if mem::replace(&mut self.last_seen, version) != version || self.last_read == version {
            return None;
        }
        let database = Database::read(&self.path);
        if FileVersion::of(&self.path) != version {
            return None;
        }
        self.last_read = version;
        let current = self.current.upgrade()?;
        // The old version is freed after the lock is released.
        Some(database.map(|new| mem::replace(&mut *current.0.write(), new)).map(drop))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct FileVersion {
    length: u64,
    modified: Option<SystemTime>,
    /// These change even if a copy keeps the length and time, or if only the permissions are fixed.
    #[cfg(unix)]
    inode_and_ctime: (u64, i64, i64),
}

impl FileVersion {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let file = fs::metadata(path).ok()?;
        Some(Self {
            length: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode_and_ctime: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}
