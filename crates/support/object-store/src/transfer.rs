//! Uploads and downloads large files in bounded memory, for blocking code.

mod download;
mod upload;

use std::{io, pin::pin, time::Duration};

pub use download::Download;
use object_store::{GetResult, ObjectStoreExt, path::Path};
use tokio::{runtime, time::timeout};
pub use upload::Upload;

use crate::{Objects, ObjectsUrl, failure, is_missing};

const PART_BYTES: u64 = 8 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A blocking client. It has its own runtime and connections, so that it can abort an upload even
/// while the program's runtime shuts down. Its errors do not name the file.
pub struct Transfer {
    objects: Objects,
    /// `None` only during `drop`.
    runtime: Option<runtime::Runtime>,
    is_abandoned: Box<dyn Fn() -> bool>,
}

impl Transfer {
    /// Requests fail soon after `is_abandoned` returns true.
    pub fn new(url: &ObjectsUrl, is_abandoned: impl Fn() -> bool + 'static) -> io::Result<Self> {
        let objects = url.open().map_err(io::Error::other)?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { objects, runtime: Some(runtime), is_abandoned: Box::new(is_abandoned) })
    }

    pub fn exists(&self, name: &str) -> io::Result<bool> {
        // Use `GET`, because an error response to `HEAD` has no body that gives the reason.
        Ok(self.begin_reading(name)?.is_some())
    }

    /// Returns `None` if there is no such file.
    pub fn download(&self, name: &str) -> io::Result<Option<Download<'_>>> {
        Ok(self.begin_reading(name)?.map(|found| Download::new(self, found.meta)))
    }

    /// `bytes` is the approximate size of the file.
    pub fn upload(&self, name: &str, bytes: u64) -> io::Result<Upload<'_>> {
        Ok(Upload::new(self, path(name)?, bytes))
    }

    fn begin_reading(&self, name: &str) -> io::Result<Option<GetResult>> {
        let path = path(name)?;
        self.run(async {
            match self.objects.store.get(&path).await {
                Err(error) if is_missing(&error) => Ok(None),
                found => found.map(Some),
            }
        })
    }

    fn run<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        self.run_until(&self.is_abandoned, request)
    }

    fn run_until<T>(
        &self,
        is_over: &dyn Fn() -> bool,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> io::Result<T> {
        let abandoned = || io::Error::other("it was abandoned");
        self.runtime.as_ref().ok_or_else(abandoned)?.block_on(async {
            let mut request = pin!(request);
            while !is_over() {
                if let Ok(outcome) = timeout(POLL_INTERVAL, &mut request).await {
                    return outcome.map_err(|error| io::Error::other(failure::cause(&error)));
                }
            }
            Err(abandoned())
        })
    }
}

/// Shuts the runtime down in the background, because a plain drop would wait for a hung DNS lookup.
impl Drop for Transfer {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn path(name: &str) -> io::Result<Path> {
    Path::parse(name).map_err(|_| io::Error::other("a file cannot have that name"))
}

#[cfg(test)]
mod tests;
