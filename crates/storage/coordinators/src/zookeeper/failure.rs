//! Classifies ZooKeeper's errors, and words them for an operator.

use std::io;

use hopwell_core::ports::StoreError;
use zookeeper_client::Error;

pub(super) enum Failure {
    TimedOut,
    /// There is no cause if the server accepted the connection but opened no session.
    Unreachable(Option<io::Error>),
    Driver(Error),
}

impl Failure {
    /// Whether another server may succeed.
    pub fn is_server_specific(&self) -> bool {
        !matches!(self, Self::Driver(Error::NoAuth | Error::AuthFailed))
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        let reason = match failure {
            Failure::TimedOut => "did not answer in time".into(),
            Failure::Unreachable(Some(cause)) => format!("cannot be reached: {cause}"),
            Failure::Unreachable(None) => {
                "gave no session; it may have no quorum, or want TLS or a client certificate".into()
            }
            Failure::Driver(Error::NoAuth) => {
                "refused the user or the password: the path's ACL does not admit them".into()
            }
            Failure::Driver(Error::AuthFailed) => {
                "refused the session; it must accept the digest scheme, without SASL".into()
            }
            Failure::Driver(error) => format!("failed: {error}"),
        };
        Self::Unavailable(format!("ZooKeeper {reason}"))
    }
}
