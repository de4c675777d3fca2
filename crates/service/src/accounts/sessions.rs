//! Signing in and out.

use std::{net::IpAddr, sync::Arc, time::Duration};

use hopwell_core::{
    Email, Login, Pass, Password, PasswordHash, Token, TokenHash, User, UserId, ports::Write,
    reach, time,
};

use super::{Accounts, Caller, Credential, Requester, throttle::Scope};
use crate::{Error, Result, erasure_clock::ErasureClock, random};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 86_400);
const MAX_SESSIONS_PER_USER: usize = 20;
const SWEEP_EVERY: Duration = Duration::from_secs(600);

pub struct Attempt {
    /// `None` if the input is not a valid email address.
    pub email: Option<Email>,
    pub password: Password,
    pub from: IpAddr,
    /// The device cookie from an earlier sign-in.
    pub browser_mark: Option<Token>,
}

pub struct NewSession {
    pub token: Token,
    /// A device cookie that the browser keeps after signing out. It grants no access, but it
    /// exempts the browser from the rate limits that other people's wrong passwords have used up.
    pub browser_mark: Token,
}

impl Accounts {
    pub async fn sign_in(&self, attempt: Attempt) -> Result<NewSession> {
        let (email, network) = (attempt.email.as_ref(), reach::subscriber(attempt.from));
        let login = match email {
            Some(email) => self.directory.login(email).await?,
            None => None,
        };
        let (by, scopes): (_, &[_]) = match (&login, attempt.browser_mark) {
            (Some(login), Some(mark)) if mark == browser_mark(&login.password) => {
                (Requester::User(login.user.id), &[Scope::KnownBrowsers(login.user.id)])
            }
            _ => (
                Requester::Anonymous(attempt.from),
                &[
                    Scope::Network(network),
                    Scope::Account(email),
                    Scope::AccountFrom(email, network),
                ],
            ),
        };
        let login = self.check_password(by, &attempt.password, login, scopes).await?;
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

    /// Sessions are not cached, so signing out takes effect on every node at once.
    pub(super) async fn verify_session(&self, hash: TokenHash) -> Result<(Caller, User)> {
        self.transfer.must_not_be_transferred()?;
        let found = self.directory.session(hash).await?;
        let user = self.user_unless_expired(found).ok_or(Error::SignedOut)?;
        Ok((Caller::new(Credential::Session(hash), &user), user))
    }

    pub(super) async fn check_password(
        &self,
        by: Requester,
        password: &Password,
        login: Option<Login>,
        scopes: &[Scope<'_>],
    ) -> Result<Login> {
        let buckets: Vec<_> = scopes.iter().map(|scope| scope.bucket(&self.limiter)).collect();
        let charged = self.limiter.buckets.take(&buckets, 1, self.clock.now()).await;
        charged.map_err(|shortage| Error::TooManyAttempts { retry_after: shortage.wait })?;
        let stored = login.as_ref().map(|login| &login.password);
        let is_match = self.hasher.verify(by, password, stored).await;
        if is_match != Ok(false) {
            self.limiter.buckets.refund(&buckets, self.clock.now()).await;
        }
        match (is_match?, login) {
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
        let added = self.directory.add_session(session, verified, MAX_SESSIONS_PER_USER).await?;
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

    /// Expiry is checked here, when a token is used. The sweep only frees storage.
    pub(super) fn user_unless_expired(&self, found: Option<(Pass, User)>) -> Option<User> {
        found.filter(|(pass, _)| pass.expires_at > self.clock.now()).map(|(_, user)| user)
    }

    pub(crate) async fn keep_sweeping(self: Arc<Self>, erasure_clock: Arc<ErasureClock>) {
        loop {
            let now = erasure_clock.now().await;
            if let Err(error) = self.directory.remove_expired_passes(now).await {
                tracing::warn!(%error, "expired sessions will be removed later");
            }
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }
}

pub fn new_token() -> Result<Token> {
    Ok(Token::from_entropy([random::secret()?, random::secret()?]))
}

/// The hash's random salt makes the cookie unguessable, and a new password invalidates it.
fn browser_mark(password: &PasswordHash) -> Token {
    Token::derived("browser", &password.0)
}
