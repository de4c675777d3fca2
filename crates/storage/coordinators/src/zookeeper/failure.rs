//! What can go wrong, and how it is put to an operator.

use std::io;

use hopwell_core::ports::StoreError;
use zookeeper_client::Error;

pub(super) enum Failure {
    Silent,
    /// Without a cause if the server took the connection but gave no session.
    Unreachable(Option<io::Error>),
    Driver(Error),
}

impl Failure {
    /// Whether another server may do better.
    pub fn is_of_one_server(&self) -> bool {
        !matches!(self, Self::Driver(Error::NoAuth | Error::AuthFailed))
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        let reason = match failure {
            Failure::Silent => "did not answer in time".into(),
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
