//! One-time links that set a password: for a new user, for a forgotten password, and for set-up.

use std::{collections::HashMap, time::Duration};

use hopwell_core::{
    Email, InvalidValue, NewPassword, PasswordHash, Token, User, UserId,
    ports::{Acceptance, Write},
};
use jiff::Timestamp;

use super::{Accounts, Caller, NewSession, Requester};
use crate::{Error, Result};

pub const INVITATION_LIFETIME: Duration = Duration::from_secs(7 * 86_400);

/// A user, and the expiry of their open invitation, if they have one.
pub struct UserWithInvitation {
    pub user: User,
    pub invited_until: Option<Timestamp>,
}

impl Accounts {
    /// Replaces the user's earlier invitation. Their password works until the new invitation is
    /// used.
    pub async fn invite(&self, caller: &Caller, user: UserId) -> Result<Token> {
        caller.must_be_admin()?;
        let _write_guard = self.begin_write(caller).await?;
        if user == caller.user {
            // Otherwise a session left open would be enough to replace the password.
            let advice = "To change your own password, use your account's page.";
            return Err(InvalidValue::new(advice).into());
        }
        let token = self.invite_unchecked(user, Some(caller.user)).await?;
        tracing::info!(%user, by = %caller.user, "invited a user");
        Ok(token)
    }

    /// Returns every user, oldest first.
    pub async fn users_with_invitations(&self, caller: &Caller) -> Result<Vec<UserWithInvitation>> {
        let users = self.users(caller).await?;
        let open: HashMap<_, _> = (self.directory.invitations().await?.into_iter())
            .filter(|invitation| invitation.expires_at > self.clock.now())
            .map(|invitation| (invitation.user, invitation.expires_at))
            .collect();
        let with_invitation =
            |user: User| UserWithInvitation { invited_until: open.get(&user.id).copied(), user };
        Ok(users.into_iter().map(with_invitation).collect())
    }

    /// Returns the invited user. This does not use up the invitation, because chat apps prefetch
    /// links.
    pub async fn invited(&self, invitation: &Token) -> Result<User> {
        let found = self.directory.invitation(invitation.hash()).await?;
        self.user_unless_expired(found).ok_or(Error::NotFound("invitation"))
    }

    /// `email` is used only if the user has no address yet.
    pub async fn accept_invitation(
        &self,
        invitation: &Token,
        email: Email,
        password: &NewPassword,
    ) -> Result<NewSession> {
        let user = self.invited(invitation).await?;
        let email = user.email.unwrap_or(email);
        let password = self.set_login(invitation, user.id, &email, password).await?;
        self.start_session(user.id, &password).await
    }

    pub(super) async fn invite_unchecked(&self, user: UserId, by: Option<UserId>) -> Result<Token> {
        let (token, invitation) = self.new_pass(user, INVITATION_LIFETIME)?;
        match self.directory.put_invitation(invitation, by).await? {
            Write::Applied => Ok(token),
            Write::Conflict => Err(Error::NotFound("user")),
        }
    }

    pub(super) async fn set_login(
        &self,
        invitation: &Token,
        user: UserId,
        email: &Email,
        password: &NewPassword,
    ) -> Result<PasswordHash> {
        let password = self.hasher.hash(Requester::User(user), password).await?;
        match self.directory.accept_invitation(invitation.hash(), email, &password).await? {
            Acceptance::Accepted => tracing::info!(%user, "set a password"),
            Acceptance::EmailTaken => return Err(Error::EmailTaken),
            Acceptance::NoSuchInvitation => return Err(Error::NotFound("invitation")),
        }
        Ok(password)
    }
}
