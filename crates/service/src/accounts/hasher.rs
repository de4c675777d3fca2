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

/// With one pass, this is the first of OWASP's equally strong choices. It is above the 32 MiB up to
/// which glibc keeps freed memory, so the server is as small after a sign-in as before it.
const MEMORY_KIB: u32 = 46 * 1024;
/// So a flood of sign-ins takes at most one core from redirects.
const AT_ONCE: usize = 1;
/// Each queue sends one password at a time to the hasher, so the queues take turns.
const QUEUE: Capacity = Capacity { total: 1, per_caller: 1, queue: 128 };

/// Whose turn a hash takes.
#[derive(Clone, Copy)]
pub(crate) enum Requester {
    /// They have shown a key, a session, an invitation or a known browser's mark.
    User(UserId),
    Stranger(IpAddr),
}

pub(crate) struct Hasher {
    running: Arc<Semaphore>,
    users: Budget<UserId>,
    /// By network. No number of strangers can fill the users' queue.
    strangers: Budget<IpAddr>,
    refused: Counter,
}

impl Hasher {
    pub fn new(refused: Counter) -> Self {
        Self {
            running: Arc::new(Semaphore::new(AT_ONCE)),
            users: Budget::new(QUEUE, refused.clone()),
            strangers: Budget::new(QUEUE, refused.clone()),
            refused,
        }
    }

    /// It takes turns with this one and has queues of its own, so that a flood of links' passwords
    /// only slows signing in.
    pub fn with_own_queue(&self) -> Self {
        Self { running: self.running.clone(), ..Self::new(self.refused.clone()) }
    }

    pub async fn hash(&self, by: Requester, password: &NewPassword) -> Result<PasswordHash> {
        let (password, salt) = (password.as_password().reveal().to_owned(), random::secret()?);
        self.run(by, move || hash(&password, salt)).await
    }

    /// With nothing stored it does the same work, so that the time does not tell who has an account.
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
            Requester::Stranger(from) => self.strangers.acquire(reach::network(from), 1).await,
        };
        let _admitted = admitted.map_err(|_| Error::TooManyPasswords)?;
        let turn = self.running.clone().acquire_owned().await;
        // The thread holds the turn, since it carries on if the caller hangs up.
        let outcome = spawn_blocking(move || (work(), drop(turn)).0).await;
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
