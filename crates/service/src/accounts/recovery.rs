//! Getting in without a key. These are for whoever controls the settings or the storage.

use hopwell_core::{ApiKey, InvalidValue, KeyId, KeySecret, Label, Role, User, ports::Write};

use super::{Accounts, IssuedKey, keys::new_secret};
use crate::{Error, Result};

/// The key from the settings always has this id, so that a new value replaces the old one.
const CONFIGURED_KEY: KeyId = KeyId::from_bytes(1u128.to_be_bytes());

impl Accounts {
    /// Makes sure that there is an administrator, and that `configured` is a key of theirs.
    /// Returns the key that it generated, if this is the first start and none is configured.
    pub async fn set_up(&self, configured: Option<&KeySecret>) -> Result<Option<KeySecret>> {
        if self.directory.users().await?.is_empty() {
            let admin = self.new_user(None, Role::Admin);
            let secret = configured.cloned().map_or_else(new_secret, Ok)?;
            let key = match configured {
                Some(_) => self.configured_key(&admin, &secret)?,
                None => self.key_for(admin.id, Label::key_name("first start")?, &secret),
            };
            if self.directory.add_first_user(&admin, &key).await? == Write::Applied {
                return Ok(configured.is_none().then_some(secret));
            }
        }
        if let Some(configured) = configured {
            self.adopt(configured).await?;
        }
        Ok(None)
    }

    async fn adopt(&self, secret: &KeySecret) -> Result<()> {
        match self.directory.key_with_hash(secret.hash()).await? {
            None => {
                let key = self.configured_key(&self.first_admin().await?, secret)?;
                if self.directory.put_key(&key).await? == Write::Conflict {
                    return Err(Error::NotFound("user"));
                }
            }
            Some((key, user)) if key.read_only || user.role != Role::Admin => {
                return Err(InvalidValue::new("admin_key is a member's or a read-only key").into());
            }
            Some((key, _)) => {
                if key.id != CONFIGURED_KEY && self.directory.key(CONFIGURED_KEY).await?.is_some() {
                    self.directory.remove_key(CONFIGURED_KEY).await?;
                }
            }
        }
        Ok(())
    }

    fn configured_key(&self, admin: &User, secret: &KeySecret) -> Result<ApiKey> {
        let name = Label::key_name("admin_key setting")?;
        Ok(ApiKey { id: CONFIGURED_KEY, ..self.key_for(admin.id, name, secret) })
    }

    /// Issues a key to the user with this id or email address, or else to the first administrator.
    pub async fn recover_key(&self, user: Option<&str>, name: Label) -> Result<IssuedKey> {
        let user = match user {
            None => self.first_admin().await?,
            Some(wanted) => {
                let (id, email) = (wanted.parse().ok(), wanted.parse().ok());
                (self.directory.users().await?.into_iter())
                    .find(|user| Some(user.id) == id || (email.is_some() && user.email == email))
                    .ok_or(Error::NotFound("user"))?
            }
        };
        self.issue_key_unchecked(user.id, name, false).await
    }
}
