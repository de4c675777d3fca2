//! Object storage in an S3 bucket or a local directory. No message contains a key or a secret.
//!
//! This crate is internal: its interface may change in any release.

mod bucket;
mod directory;
mod failure;
mod transfer;
mod url;

use std::sync::Arc;

pub use failure::is_missing;
use hopwell_core::ports::{StoreError, StoreResult};
use object_store::{ObjectStore, ObjectStoreExt, path::Path};
pub use transfer::{Download, Transfer, Upload};
pub use url::ObjectsUrl;

/// The objects under an [`ObjectsUrl`].
#[derive(Clone)]
pub struct Objects {
    pub store: Arc<dyn ObjectStore>,
    url: ObjectsUrl,
}

impl Objects {
    /// Lists the names and sizes of the top-level objects.
    pub async fn files(&self) -> StoreResult<Vec<(String, u64)>> {
        let top = self.store.list_with_delimiter(None).await;
        let top = top.map_err(|error| self.failure("list", &Path::default(), &error))?;
        Ok(top.objects.into_iter().map(|file| (file.location.into(), file.size)).collect())
    }

    /// Deletes an object. A missing object is not an error.
    pub async fn remove(&self, name: &str) -> StoreResult<()> {
        let path = Path::parse(name).map_err(StoreError::unavailable)?;
        match self.store.delete(&path).await {
            Err(error) if !is_missing(&error) => Err(self.failure("remove", &path, &error)),
            _ => Ok(()),
        }
    }

    /// Returns an object's full name, for messages.
    pub fn name_of(&self, path: &Path) -> String {
        match path.as_ref() {
            "" => self.url.to_string(),
            path => format!("{}/{path}", self.url.to_string().trim_end_matches('/')),
        }
    }

    /// Describes an error. `verb` is the operation that failed, such as `list`.
    pub fn failure(&self, verb: &str, path: &Path, error: &object_store::Error) -> StoreError {
        let (name, cause) = (self.name_of(path), failure::cause(error));
        StoreError::Unavailable(format!("cannot {verb} {name}: {cause}"))
    }
}
