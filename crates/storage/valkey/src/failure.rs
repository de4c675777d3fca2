//! What can go wrong, and how it is put to an operator.

use hopwell_core::ports::StoreError;
use redis::{ErrorKind, RedisError, ServerErrorKind};

pub(crate) enum Failure {
    Crowded,
    Silent,
    NotConnected(StoreError),
    Driver(RedisError),
}

impl Failure {
    pub fn needs_new_connection(&self) -> bool {
        match self {
            Self::Crowded | Self::NotConnected(_) => false,
            Self::Silent => true,
            // After a failover the server is a replica, and its name leads to another one.
            Self::Driver(error) => {
                error.code().is_none_or(|code| matches!(code, "READONLY" | "MASTERDOWN" | "NOAUTH"))
            }
        }
    }

    pub fn is_unknown_script(&self) -> bool {
        let unknown_script = ErrorKind::Server(ServerErrorKind::NoScript);
        matches!(self, Self::Driver(error) if error.kind() == unknown_script)
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        let reason = match failure {
            Failure::NotConnected(error) => return error,
            Failure::Crowded => "has too many commands waiting".into(),
            Failure::Silent => SILENT.into(),
            Failure::Driver(error) => explain(&error),
        };
        Self::Unavailable(format!("the shared cache {reason}"))
    }
}

const SILENT: &str = "did not answer in time";

fn explain(error: &RedisError) -> String {
    // A server that does not know a command quotes its arguments: a value, or the password.
    let text = error.to_string();
    let text = text.split(", with args").next().unwrap_or_default();
    // By the text, since a cluster's driver keeps only that of a failure to connect.
    let says = |words: &str| text.contains(words);
    if error.is_timeout() {
        SILENT.into()
    } else if matches!(error.code(), Some("MOVED" | "ASK")) {
        "keeps this key on another node of its cluster; its URL needs cluster=true".into()
    } else if says("cluster support disabled") {
        "is not a cluster; give its URL one host, and leave out cluster=true".into()
    } else if says("NOAUTH") {
        "wants a password; write :PASSWORD@ or USER:PASSWORD@ in its URL".into()
    } else if says("WRONGPASS") || says("AuthenticationFailed") {
        "refused the user or the password".into()
    } else {
        format!("failed: {text}")
    }
}

pub(crate) fn strange_answer() -> StoreError {
    StoreError::unavailable("the shared cache gave an answer of an unexpected kind")
}

pub(crate) fn newer_format() -> StoreError {
    StoreError::Damaged("the shared cache was written by a newer Hopwell; upgrade this node".into())
}
