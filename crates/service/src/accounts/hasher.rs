//! Hashing passwords with Argon2id, off the runtime and one at a time.

use std::sync::Arc;

use argon2::{Argon2, Params, PasswordHasher, PasswordVerifier, password_hash};
use hopwell_core::{NewPassword, Password, PasswordHash, ports::StoreError};
use tokio::{sync::Semaphore, task::spawn_blocking};

use crate::{Error, Result, random};

/// With one pass, this is the first of OWASP's equally strong choices. It is above the 32 MiB up to
/// which glibc keeps freed memory, so the server is as small after a sign-in as before it.
const MEMORY_KIB: u32 = 46 * 1024;
/// So a flood of sign-ins takes at most one core from redirects.
const AT_ONCE: usize = 1;
const MOST_WAITING: usize = 64;

pub(crate) struct Hasher {
    running: Arc<Semaphore>,
    admitted: Semaphore,
}

impl Default for Hasher {
    fn default() -> Self {
        let admitted = Semaphore::new(AT_ONCE + MOST_WAITING);
        Self { running: Arc::new(Semaphore::new(AT_ONCE)), admitted }
    }
}

impl Hasher {
    /// It takes turns with this one and has a queue of its own, so that a flood of links' passwords
    /// only slows signing in.
    pub fn with_own_queue(&self) -> Self {
        Self { running: self.running.clone(), ..Self::default() }
    }

    pub async fn hash(&self, password: &NewPassword) -> Result<PasswordHash> {
        let (password, salt) = (password.as_password().reveal().to_owned(), random::secret()?);
        self.run(move || hash(&password, salt)).await
    }

    /// With nothing stored it does the same work, so that the time does not tell who has an account.
    pub async fn verify(&self, password: &Password, stored: Option<&PasswordHash>) -> Result<bool> {
        let (password, stored) = (password.reveal().to_owned(), stored.cloned());
        let verify = self.run(move || {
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
        work: impl FnOnce() -> password_hash::Result<T> + Send + 'static,
    ) -> Result<T> {
        let _admitted = self.admitted.try_acquire().map_err(|_| Error::TooManyPasswords)?;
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
