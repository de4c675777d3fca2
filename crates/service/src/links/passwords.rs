//! Hashing a link's new password. It comes before the write begins, so that no takedown waits for it.

use hopwell_core::{NewPassword, PasswordHash, Rate};

use super::{Author, Links, NewLink};
use crate::{Result, accounts::Requester, error::Limit};

/// A full batch, and then a tenth of the hasher's time. All strangers count as one account.
const PER_ACCOUNT: Rate = Rate::new(1_000, 600);

impl Links {
    pub(super) async fn with_hash(&self, author: &Author, mut new: NewLink) -> Result<NewLink> {
        if let Some(password) = new.password.take() {
            new.settings.campaign.password = Some(self.hash(author, &password).await?);
        }
        Ok(new)
    }

    pub(super) async fn hash(&self, author: &Author, new: &NewPassword) -> Result<PasswordHash> {
        if let Author::User(caller) = author {
            drop(self.accounts.begin_write(caller).await?);
        }
        if self.node.config.create_rates.is_some() {
            let bucket = self.limiter.bucket(("passwords", author.owner()), PER_ACCOUNT);
            self.limiter.charge(&[(Limit::Passwords, bucket)], 1, self.node.clock.now()).await?;
        }
        let by = match *author {
            Author::User(caller) => Requester::User(caller.user),
            Author::Anonymous(address) => Requester::Stranger(address),
        };
        self.hasher.hash(by, new).await
    }
}
