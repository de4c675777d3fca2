//! Issuing, listing and revoking API keys.

use hopwell_core::{
    ApiKey, InvalidValue, Issuers, KeyId, KeySecret, Label, UserId, ports::Write, time,
};

use super::{Accounts, Caller, Credential};
use crate::{Error, Result, random};

const MAX_KEYS_PER_USER: usize = 1_000;

pub struct NewKey {
    pub name: Label,
    /// The key's owner. `None` means the caller.
    pub user: Option<UserId>,
    pub read_only: bool,
}

/// A new key with its secret. The secret is not stored, so it cannot be shown again.
pub struct IssuedKey {
    pub key: ApiKey,
    pub secret: KeySecret,
}

impl Accounts {
    pub async fn issue_key(&self, caller: &Caller, new: NewKey) -> Result<IssuedKey> {
        let _write_guard = self.begin_write(caller).await?;
        let user = new.user.unwrap_or(caller.user);
        if user != caller.user {
            caller.must_be_admin()?;
        }
        if self.directory.keys(Some(user)).await?.len() >= MAX_KEYS_PER_USER {
            let limit = format!("A user can have {MAX_KEYS_PER_USER} keys. Revoke one first.");
            return Err(InvalidValue(limit).into());
        }
        let issuers = self.issuers_of(caller).await?.followed_by(caller.user);
        self.issue_key_unchecked(user, new.name, new.read_only, issuers).await
    }

    /// Returns the caller's keys, or all keys if the caller is an administrator.
    pub async fn keys(&self, caller: &Caller) -> Result<Vec<ApiKey>> {
        let only = caller.must_be_admin().is_err().then_some(caller.user);
        Ok(self.directory.keys(only).await?)
    }

    pub async fn revoke_key(&self, caller: &Caller, id: KeyId) -> Result<()> {
        let _write_guard = self.begin_write_even_if_suspended(caller).await?;
        let key = self.directory.key(id).await?.ok_or(Error::NotFound("key"))?;
        caller.must_own(Some(key.user))?;
        self.directory.remove_key(id).await?;
        self.forget_verified_keys();
        tracing::info!(key_id = %id, by = %caller.user, "revoked a key");
        Ok(())
    }

    /// A new key inherits the issuers of the key that creates it. Otherwise an issuer could use the
    /// first key to create one that still works after the issuer is removed.
    async fn issuers_of(&self, caller: &Caller) -> Result<Issuers> {
        let Credential::Key(hash) = caller.credential else { return Ok(Issuers::default()) };
        let (key, _) = self.directory.key_with_hash(hash).await?.ok_or(Error::UnknownKey)?;
        Ok(key.issuers)
    }

    pub(super) async fn issue_key_unchecked(
        &self,
        user: UserId,
        name: Label,
        read_only: bool,
        issuers: Issuers,
    ) -> Result<IssuedKey> {
        let secret = new_secret()?;
        let key = ApiKey { read_only, issuers, ..self.key_for(user, name, &secret) };
        if self.directory.put_key(&key).await? == Write::Conflict {
            return Err(Error::NotFound("user"));
        }
        tracing::info!(key_id = %key.id, %user, "issued a key");
        Ok(IssuedKey { key, secret })
    }

    pub(super) fn key_for(&self, user: UserId, name: Label, secret: &KeySecret) -> ApiKey {
        ApiKey {
            id: KeyId::generate(),
            user,
            name,
            hash: secret.hash(),
            read_only: false,
            created_at: time::whole_seconds(self.clock.now()),
            issuers: Issuers::default(),
        }
    }
}

pub(super) fn new_secret() -> Result<KeySecret> {
    Ok(KeySecret::from_entropy([random::secret()?, random::secret()?]))
}
