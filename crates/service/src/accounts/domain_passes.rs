//! Carries a session over to a private domain, which never gets the session's own cookie.

use std::time::Duration;

use hopwell_core::{Domain, Token, ports::Write, time};

use super::{Accounts, Caller, Credential, new_token};
use crate::{Error, Result};

const TOKEN_LIFETIME: Duration = Duration::from_secs(60);
/// A browser that restores its tabs asks for many at once.
const MAX_PER_SESSION_AND_DOMAIN: usize = 20;

impl Accounts {
    /// Returns a token that [`Self::redeem_domain_pass`] takes once.
    pub async fn issue_domain_pass(&self, caller: &Caller, domain: &Domain) -> Result<Token> {
        let Credential::Session(session) = caller.credential else { return Err(Error::SignedOut) };
        let token = new_token()?;
        let until = time::whole_microseconds(time::after(self.clock.now(), TOKEN_LIFETIME));
        let max = MAX_PER_SESSION_AND_DOMAIN;
        match self.directory.add_domain_pass(token.hash(), session, domain, until, max).await? {
            Write::Applied => Ok(token),
            Write::Conflict => Err(Error::SignedOut),
        }
    }

    /// Returns the value of the domain's cookie.
    pub async fn redeem_domain_pass(&self, token: &Token, domain: &Domain) -> Result<String> {
        let (cookie, now) = (new_token()?, self.clock.now());
        match self.directory.redeem_domain_pass(token.hash(), cookie.hash(), domain, now).await? {
            Write::Applied => Ok(self.signed(&cookie)),
            Write::Conflict => Err(Error::SignedOut),
        }
    }

    /// Fails once the session has ended.
    pub async fn verify_domain_pass(&self, cookie: &str, domain: &Domain) -> Result<Caller> {
        let token = cookie.split('.').next().and_then(|token| token.parse().ok());
        let token = token.filter(|token| self.signed(token) == cookie).ok_or(Error::SignedOut)?;
        let session = self.directory.session_of_domain_pass(token.hash(), domain).await?;
        Ok(self.verify_session(session.ok_or(Error::SignedOut)?).await?.0)
    }

    /// The signature keeps a flood of invented cookies away from the directory.
    fn signed(&self, token: &Token) -> String {
        let token = token.reveal();
        format!(
            "{token}.{:016x}",
            self.keyed_hasher.hash(format!("domain pass {token}").as_bytes())
        )
    }
}
