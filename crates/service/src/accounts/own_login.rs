//! Changing one's own address or password. Both need the present password.

use hopwell_core::{Email, Login, NewPassword, Password, ports::Write};

use super::{Accounts, Caller, NewSession, Requester, throttle::Counter};
use crate::{Error, Result};

impl Accounts {
    pub async fn change_email(
        &self,
        caller: &Caller,
        present: &Password,
        email: &Email,
    ) -> Result<()> {
        self.confirm(caller, present).await?;
        let _writing = self.begin_write(caller).await?;
        if self.directory.set_email(caller.user, email).await? == Write::Conflict {
            return Err(Error::EmailTaken);
        }
        tracing::info!(user = %caller.user, "changed an email address");
        Ok(())
    }

    /// Ends every session, and gives a new one in place of the caller's, of which somebody may have
    /// a copy.
    pub async fn change_password(
        &self,
        caller: &Caller,
        present: &Password,
        new: &NewPassword,
    ) -> Result<NewSession> {
        let old = self.confirm(caller, present).await?;
        let new = self.hasher.hash(Requester::User(caller.user), new).await?;
        let _writing = self.begin_securing(caller).await?;
        if self.directory.replace_password(&old, &new).await? == Write::Conflict {
            return Err(Error::WrongPassword);
        }
        tracing::info!(user = %caller.user, "changed a password");
        self.start_session(caller.user, &new).await
    }

    async fn confirm(&self, caller: &Caller, present: &Password) -> Result<Login> {
        let email = self.own_user(caller).await?.email.ok_or(Error::WrongPassword)?;
        let login = self.directory.login(&email).await?;
        let (by, counter) = (Requester::User(caller.user), Counter::SignedIn(caller.user));
        self.check_password(by, present, login, &[counter]).await
    }
}
