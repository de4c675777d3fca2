//! Hashing passwords with Argon2id, off the runtime and one at a time.

use std::{net::IpAddr, sync::Arc};

use argon2::{Argon2, Params, PasswordHasher, PasswordVerifier, password_hash};
use hopwell_core::{NewPassword, Password, PasswordHash, UserId, ports::StoreError, reach};
use prometheus_client::metrics::counter::Counter;
use tokio::{sync::Semaphore, task::spawn_blocking};

use crate::{
    Error, Result,
    budget::{Budget, Capacity},
    random,
};

/// With one pass, this is the first of OWASP's recommended settings. The allocator keeps no freed
/// block of this size, so the memory goes back to the system after each hash.
const MEMORY_KIB: u32 = 46 * 1024;
/// A flood of sign-ins can take at most one core away from redirects.
const MAX_CONCURRENT_HASHES: usize = 1;
/// Each queue sends one password at a time to the hasher, so that the queues alternate.
const QUEUE: Capacity = Capacity { total: 1, per_caller: 1, queue: 128 };

/// Who asks for a hash. This selects the queue in which the request waits.
#[derive(Clone, Copy)]
pub(crate) enum Requester {
    /// A user who has presented a key, a session, an invitation or a known browser's cookie.
    User(UserId),
    Anonymous(IpAddr),
}

pub(crate) struct Hasher {
    running: Arc<Semaphore>,
    users: Budget<UserId>,
    /// Keyed by network. This queue is separate, so that anonymous requests cannot crowd out users.
    anonymous: Budget<IpAddr>,
    refused: Counter,
}

impl Hasher {
    pub fn new(refused: Counter) -> Self {
        Self {
            running: Arc::new(Semaphore::new(MAX_CONCURRENT_HASHES)),
            users: Budget::new(QUEUE, refused.clone()),
            anonymous: Budget::new(QUEUE, refused.clone()),
            refused,
        }
    }

    /// Returns a hasher that shares the CPU limit but has its own queues, so that a flood of link
    /// passwords can slow sign-ins but not block them.
    pub fn with_separate_queue(&self) -> Self {
        Self { running: self.running.clone(), ..Self::new(self.refused.clone()) }
    }

    pub async fn hash(&self, by: Requester, password: &NewPassword) -> Result<PasswordHash> {
        let (password, salt) = (password.as_password().reveal().to_owned(), random::secret()?);
        self.run(by, move || hash(&password, salt)).await
    }

    /// Without a stored hash it does the same work, so that timing does not reveal who has an
    /// account.
    pub async fn verify(
        &self,
        by: Requester,
        password: &Password,
        stored: Option<&PasswordHash>,
    ) -> Result<bool> {
        let (password, stored) = (password.reveal().to_owned(), stored.cloned());
        let verify = self.run(by, move || {
            let Some(stored) = stored else { return hash(&password, 0).map(|_| false) };
            match Argon2::default().verify_password(password.as_bytes(), stored.0.as_str()) {
                Err(password_hash::Error::PasswordInvalid) => Ok(false),
                outcome => outcome.map(|()| true),
            }
        });
        verify.await
    }

    async fn run<T: Send + 'static>(
        &self,
        by: Requester,
        work: impl FnOnce() -> password_hash::Result<T> + Send + 'static,
    ) -> Result<T> {
        let admitted = match by {
            Requester::User(user) => self.users.acquire(user, 1).await,
            Requester::Anonymous(from) => self.anonymous.acquire(reach::network(from), 1).await,
        };
        let _admitted = admitted.map_err(|_| Error::TooManyPasswords)?;
        let permit = self.running.clone().acquire_owned().await;
        // The thread holds the permit, because it keeps running if the client disconnects.
        let outcome = spawn_blocking(move || (work(), drop(permit)).0).await;
        let outcome = outcome.map_err(StoreError::unavailable)?;
        Ok(outcome.map_err(|cause| StoreError::unavailable(format!("hashing failed: {cause}")))?)
    }
}

fn hash(password: &str, salt: u128) -> password_hash::Result<PasswordHash> {
    let argon2 = Argon2::from(Params::new(MEMORY_KIB, 1, 1, None)?);
    let hash = argon2.hash_password_with_salt(password.as_bytes(), &salt.to_le_bytes())?;
    Ok(PasswordHash(hash.to_string()))
}

#[cfg(test)]
mod tests;
