//! Hashes a link's new password. This happens before the write begins, so that it delays no
//! takedown.

use hopwell_core::{NewPassword, PasswordHash};

use super::{Author, Links, NewLink};
use crate::{
    Result,
    accounts::{Caller, Requester},
};

impl Links {
    pub(super) async fn with_hash(&self, author: &Author, mut new: NewLink) -> Result<NewLink> {
        if let Some(password) = new.password.take() {
            new.settings.campaign.password = Some(self.hash(author, &password).await?);
        }
        Ok(new)
    }

    pub(crate) async fn hash(&self, author: &Author, new: &NewPassword) -> Result<PasswordHash> {
        if let Author::User(caller) = author {
            drop(self.accounts.begin_write(caller).await?);
        }
        self.rate_limits.charge_password(author).await?;
        let by = match author {
            Author::User(caller) => Requester::User(caller.user),
            &Author::Anonymous(address) => Requester::Anonymous(address),
        };
        self.hasher.hash(by, new).await
    }

    pub(super) async fn is_same_password(
        &self,
        caller: &Caller,
        sent: &NewPassword,
        stored: &PasswordHash,
    ) -> Result<bool> {
        self.rate_limits.charge_password(&Author::User(caller.clone())).await?;
        self.hasher.verify(Requester::User(caller.user), sent.as_password(), Some(stored)).await
    }
}
