use std::{env, fmt, path::PathBuf, str::FromStr};

use hopwell_core::{
    InvalidValue,
    ports::{StoreError, StoreResult},
};
use percent_encoding::percent_decode_str;

use crate::{Objects, bucket::Bucket, directory};

/// A directory, or `s3://[KEY:SECRET@]BUCKET/PREFIX?OPTIONS`, which is shown as `s3://BUCKET/PREFIX`.
#[derive(Clone)]
pub struct ObjectsUrl(Location);

#[derive(Clone)]
enum Location {
    Directory(PathBuf),
    Bucket(Box<Bucket>),
}

impl ObjectsUrl {
    /// Opens the store. This creates a missing directory, but does not contact a server.
    pub fn open(&self) -> StoreResult<Objects> {
        let store = match &self.0 {
            Location::Directory(path) => directory::open(path),
            Location::Bucket(bucket) => bucket.open(&|name| env::var(name).ok()),
        };
        let unusable = |cause| StoreError::Unavailable(format!("cannot use {self}: {cause}"));
        Ok(Objects { store: store.map_err(unusable)?, url: self.clone() })
    }

    /// Splits the last segment off a bucket's prefix.
    pub fn split_name(&self) -> Option<(Self, String)> {
        let Location::Bucket(bucket) = &self.0 else { return None };
        let name = bucket.prefix.filename()?.to_owned();
        let prefix = bucket.prefix.parent().unwrap_or_default();
        Some((Self(Location::Bucket(Box::new(Bucket { prefix, ..*bucket.clone() }))), name))
    }

    /// Copies the credentials and options from `whole`, if that is in the same bucket and this URL
    /// has none. A URL copied from Hopwell's output lacks them.
    pub fn completed_by(mut self, whole: &Self) -> Self {
        if let (Location::Bucket(own), Location::Bucket(other)) = (&mut self.0, &whole.0)
            && own.name == other.name
            && own.access == Default::default()
        {
            own.access = other.access.clone();
        }
        self
    }
}

impl FromStr for ObjectsUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = text.trim();
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        let location = match (scheme.to_ascii_lowercase().as_str(), rest.strip_prefix("//")) {
            ("s3", Some(_)) => Location::Bucket(Box::new(text.parse()?)),
            ("file", Some(path)) => Location::Directory(file_path(path)?),
            // A mistyped URL must not become a directory with a secret in its name.
            (scheme, _) if scheme == "s3" || text.contains("://") || text.is_empty() => {
                return Err(InvalidValue::new("give a directory, or s3://BUCKET/PREFIX"));
            }
            _ => Location::Directory(text.into()),
        };
        Ok(Self(location))
    }
}

fn file_path(text: &str) -> Result<PathBuf, InvalidValue> {
    let text = text.strip_prefix("localhost").unwrap_or(text);
    match percent_decode_str(text).decode_utf8() {
        Ok(path) if text.starts_with('/') && !text.contains('?') => Ok(path.as_ref().into()),
        _ => Err(InvalidValue::new("write file:///PATH, with three slashes and no options")),
    }
}

impl fmt::Display for ObjectsUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Location::Directory(path) => path.display().fmt(f),
            Location::Bucket(bucket) => match bucket.prefix.as_ref() {
                "" => write!(f, "s3://{}", bucket.name),
                prefix => write!(f, "s3://{}/{prefix}", bucket.name),
            },
        }
    }
}

impl fmt::Debug for ObjectsUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests;
