//! Signing in and out.

use std::{net::IpAddr, sync::Arc, time::Duration};

use hopwell_core::{
    Email, Login, Pass, Password, PasswordHash, Token, TokenHash, User, UserId, ports::Write, time,
};

use super::{Accounts, Caller, Credential, Requester, throttle::Counter};
use crate::{Error, Result, erasure_clock::ErasureClock, random};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 86_400);
const SESSIONS_PER_USER: usize = 20;
const SWEEP_EVERY: Duration = Duration::from_secs(600);

pub struct Attempt {
    /// `None` if what was typed is no address.
    pub email: Option<Email>,
    pub password: Password,
    pub from: IpAddr,
    /// What an earlier sign-in left in the browser.
    pub browser_mark: Option<Token>,
}

pub struct NewSession {
    pub token: Token,
    /// For the browser to keep after signing out. It lets nobody in, but it spares its holder the
    /// limits that strangers' wrong passwords have used up.
    pub browser_mark: Token,
}

impl Accounts {
    pub async fn sign_in(&self, attempt: Attempt) -> Result<NewSession> {
        let (email, network) = (attempt.email.as_ref(), attempt.from.into());
        let login = match email {
            Some(email) => self.directory.login(email).await?,
            None => None,
        };
        let (by, counters): (_, &[_]) = match (&login, attempt.browser_mark) {
            (Some(login), Some(mark)) if mark == browser_mark(&login.password) => {
                (Requester::User(login.user.id), &[Counter::KnownBrowsers(login.user.id)])
            }
            _ => (
                Requester::Stranger(attempt.from),
                &[
                    Counter::Network(network),
                    Counter::Account(email),
                    Counter::AccountFrom(email, network),
                ],
            ),
        };
        let login = self.check_password(by, &attempt.password, login, counters).await?;
        self.start_session(login.user.id, &login.password).await
    }

    pub async fn resume(&self, session: &Token) -> Result<(Caller, User)> {
        self.verify_session(session.hash()).await
    }

    pub async fn sign_out(&self, caller: &Caller) -> Result<()> {
        if let Credential::Session(hash) = caller.credential {
            self.directory.remove_session(hash).await?;
        }
        Ok(())
    }

    /// Nothing is cached, so a session that has ended has ended on every node.
    pub(super) async fn verify_session(&self, hash: TokenHash) -> Result<(Caller, User)> {
        self.transfer.must_not_be_transferred()?;
        let user = self.holder(self.directory.session(hash).await?).ok_or(Error::SignedOut)?;
        Ok((Caller::with_session(hash, &user), user))
    }

    pub(super) async fn check_password(
        &self,
        by: Requester,
        password: &Password,
        login: Option<Login>,
        counters: &[Counter<'_>],
    ) -> Result<Login> {
        self.throttle.charge(counters, self.clock.now()).await?;
        let stored = login.as_ref().map(|login| &login.password);
        let fits = self.hasher.verify(by, password, stored).await;
        if fits != Ok(false) {
            self.throttle.refund(counters, self.clock.now()).await;
        }
        match (fits?, login) {
            (true, Some(login)) => Ok(login),
            (_, login) => {
                let user = login.map(|login| tracing::field::display(login.user.id));
                tracing::info!(user, "refused a password");
                Err(Error::WrongPassword)
            }
        }
    }

    pub(super) async fn start_session(
        &self,
        user: UserId,
        verified: &PasswordHash,
    ) -> Result<NewSession> {
        let (token, session) = self.new_pass(user, SESSION_LIFETIME)?;
        let added = self.directory.add_session(session, verified, SESSIONS_PER_USER).await?;
        if added == Write::Conflict {
            return Err(Error::WrongPassword);
        }
        tracing::info!(%user, "signed in");
        Ok(NewSession { token, browser_mark: browser_mark(verified) })
    }

    pub(super) fn new_pass(&self, user: UserId, lifetime: Duration) -> Result<(Token, Pass)> {
        let expires_at = time::whole_microseconds(time::after(self.clock.now(), lifetime));
        let token = new_token()?;
        let hash = token.hash();
        Ok((token, Pass { hash, user, expires_at }))
    }

    /// Expiry is decided here, when a pass is shown. Sweeping only frees the room.
    pub(super) fn holder(&self, found: Option<(Pass, User)>) -> Option<User> {
        found.filter(|(pass, _)| pass.expires_at > self.clock.now()).map(|(_, user)| user)
    }

    pub(crate) async fn keep_sweeping(self: Arc<Self>, erasure_clock: Arc<ErasureClock>) {
        loop {
            if let Err(error) =
                self.directory.remove_expired_passes(erasure_clock.now().await).await
            {
                tracing::warn!(%error, "expired sessions will be removed later");
            }
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }
}

pub fn new_token() -> Result<Token> {
    Ok(Token::from_entropy([random::secret()?, random::secret()?]))
}

/// The hash's random salt makes this unguessable, and a new password makes it void.
fn browser_mark(password: &PasswordHash) -> Token {
    Token::derived("browser", &password.0)
}
