//! Noticing that the file has changed. Polling also sees a link that is repointed, or a new mount.

use std::{
    fs, io, mem,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    thread,
    time::{Duration, SystemTime},
};

use parking_lot::RwLock;

use crate::{BadFile, Current, database::Database};

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

pub(crate) struct Watch {
    path: PathBuf,
    current: Weak<Current>,
    last_seen: Option<Stamp>,
    last_read: Option<Stamp>,
}

impl Watch {
    pub fn begin(path: &Path) -> Result<(Arc<Current>, Self), BadFile> {
        let stamp = Stamp::of(path);
        let places = Arc::new(Current(RwLock::new(Database::read(path)?)));
        let current = Arc::downgrade(&places);
        Ok((places, Self { path: path.to_owned(), current, last_seen: stamp, last_read: stamp }))
    }

    pub fn keep_up(mut self) -> io::Result<()> {
        let watching = move || {
            while self.current.strong_count() > 0 {
                thread::sleep(BETWEEN_LOOKS);
                let outcome = self.look();
                let path = self.path.display();
                match outcome {
                    None => {}
                    Some(Ok(())) => tracing::info!(%path, "the new geoip file is in force"),
                    Some(Err(error)) => tracing::warn!(
                        %path, %error, "cannot use the new geoip file; the last good one stays in force"
                    ),
                }
            }
        };
        thread::Builder::new().name("geoip".to_owned()).spawn(watching).map(drop)
    }

    /// Reads each version once, when it has stood still since the last look.
    pub fn look(&mut self) -> Option<Result<(), BadFile>> {
        let stamp = Stamp::of(&self.path);
        if mem::replace(&mut self.last_seen, stamp) != stamp || self.last_read == stamp {
            return None;
        }
        let database = Database::read(&self.path);
        if Stamp::of(&self.path) != stamp {
            return None;
        }
        self.last_read = stamp;
        let current = self.current.upgrade()?;
        // The old version is freed after the lock is let go.
        Some(database.map(|new| mem::replace(&mut *current.0.write(), new)).map(drop))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// These move even if a copy keeps the length and the time, or only the permissions are mended.
    #[cfg(unix)]
    inode_and_its_change: (u64, i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let file = fs::metadata(path).ok()?;
        Some(Self {
            length: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode_and_its_change: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}
