//! A bucket or a directory, as a setting names it. No message here holds a key or a secret.
//!
//! This crate is internal: its interface may change in any release.

mod bucket;
mod directory;
mod failure;
mod transfer;
mod url;

use std::sync::Arc;

pub use failure::is_missing;
use hopwell_core::ports::StoreError;
use object_store::{ObjectStore, path::Path};
pub use transfer::{Download, Transfer, Upload};
pub use url::ObjectsUrl;

/// What is under an [`ObjectsUrl`].
#[derive(Clone)]
pub struct Objects {
    pub store: Arc<dyn ObjectStore>,
    url: ObjectsUrl,
}

impl Objects {
    /// For a person.
    pub fn name_of(&self, path: &Path) -> String {
        match path.as_ref() {
            "" => self.url.to_string(),
            path => format!("{}/{path}", self.url.to_string().trim_end_matches('/')),
        }
    }

    /// `verb` is what could not be done, such as `list`.
    pub fn failure(&self, verb: &str, path: &Path, error: &object_store::Error) -> StoreError {
        let (name, cause) = (self.name_of(path), failure::cause(error));
        StoreError::Unavailable(format!("cannot {verb} {name}: {cause}"))
    }
}
