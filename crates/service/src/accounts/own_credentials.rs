//! Changing one's own email address or password. Both need the current password.

use hopwell_core::{Email, Login, NewPassword, Password, ports::Write};

use super::{Accounts, Caller, NewSession, Requester, throttle::Scope};
use crate::{Error, Result};

impl Accounts {
    pub async fn change_email(
        &self,
        caller: &Caller,
        current: &Password,
        email: &Email,
    ) -> Result<()> {
        self.confirm(caller, current).await?;
        let _write_guard = self.begin_write(caller).await?;
        if self.directory.set_email(caller.user, email).await? == Write::Conflict {
            return Err(Error::EmailTaken);
        }
        tracing::info!(user = %caller.user, "changed an email address");
        Ok(())
    }

    /// Ends all of the user's sessions and starts a new one, in case the caller's cookie was
    /// stolen.
    pub async fn change_password(
        &self,
        caller: &Caller,
        current: &Password,
        new: &NewPassword,
    ) -> Result<NewSession> {
        let old = self.confirm(caller, current).await?;
        let new = self.hasher.hash(Requester::User(caller.user), new).await?;
        let _write_guard = self.begin_write_even_if_suspended(caller).await?;
        if self.directory.replace_password(&old, &new).await? == Write::Conflict {
            return Err(Error::WrongPassword);
        }
        tracing::info!(user = %caller.user, "changed a password");
        self.start_session(caller.user, &new).await
    }

    async fn confirm(&self, caller: &Caller, current: &Password) -> Result<Login> {
        let email = self.own_user(caller).await?.email.ok_or(Error::WrongPassword)?;
        let login = self.directory.login(&email).await?;
        let (by, scope) = (Requester::User(caller.user), Scope::SignedIn(caller.user));
        self.check_password(by, current, login, &[scope]).await
    }
}
