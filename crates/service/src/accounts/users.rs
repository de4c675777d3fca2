//! Adding, listing, promoting and removing users.

use hopwell_core::{
    Email, InvalidValue, Role, User, UserId,
    ports::{Retirement, Write},
    time,
};

use super::{Accounts, Caller, recovery::CONFIGURED_KEY};
use crate::{Error, Result};

impl Accounts {
    pub async fn add_user(&self, caller: &Caller, email: Email, role: Role) -> Result<User> {
        caller.must_be_admin()?;
        let _write_guard = self.begin_write(caller).await?;
        let user = self.new_user(Some(email), role);
        if self.directory.add_user(&user).await? == Write::Conflict {
            return Err(Error::EmailTaken);
        }
        tracing::info!(user = %user.id, ?role, by = %caller.user, "added a user");
        Ok(user)
    }

    pub async fn users(&self, caller: &Caller) -> Result<Vec<User>> {
        caller.must_be_admin()?;
        Ok(self.directory.users().await?)
    }

    pub async fn own_user(&self, caller: &Caller) -> Result<User> {
        self.directory.user(caller.user).await?.ok_or(Error::UnknownKey)
    }

    pub async fn user(&self, caller: &Caller, id: UserId) -> Result<User> {
        caller.must_be_admin()?;
        self.directory.user(id).await?.ok_or(Error::NotFound("user"))
    }

    pub async fn set_role(&self, caller: &Caller, id: UserId, role: Role) -> Result<()> {
        caller.must_be_admin()?;
        let _write_guard = self.begin_write(caller).await?;
        let user = self.user(caller, id).await?;
        if user.retired {
            return Err(Error::NotFound("user"));
        }
        if user.suspended_at.is_some() {
            return Err(InvalidValue::new("This user is suspended. Lift that first.").into());
        }
        let configured = self.directory.key(CONFIGURED_KEY).await?;
        if role != Role::Admin && configured.is_some_and(|key| key.user == id) {
            let reason = "This user has the key from the admin_key setting, which must be an \
                          administrator's. Revoke that key first.";
            return Err(InvalidValue::new(reason).into());
        }
        if self.directory.set_role(id, role).await? == Write::Conflict {
            return Err(Error::LastAdministrator);
        }
        self.forget_verified_keys();
        tracing::info!(user = %id, ?role, by = %caller.user, "changed a role");
        Ok(())
    }

    /// Ends the user's access. This is the first step of removing them.
    pub(crate) async fn retire_user(&self, caller: &Caller, id: UserId) -> Result<()> {
        caller.must_be_admin()?;
        drop(self.begin_write(caller).await?);
        match self.directory.retire_user(id).await? {
            Retirement::Retired => self.forget_verified_keys(),
            Retirement::LastAdministrator => return Err(Error::LastAdministrator),
            Retirement::NoSuchUser => return Err(Error::NotFound("user")),
        }
        Ok(())
    }

    pub(crate) async fn remove_retired_user(&self, caller: &Caller, id: UserId) -> Result<()> {
        self.directory.remove_user(id).await?;
        tracing::info!(user = %id, by = %caller.user, "removed a user");
        Ok(())
    }

    /// Returns the oldest administrator who can sign in, or else the oldest administrator.
    pub(crate) async fn successor(&self) -> Result<User> {
        let users = self.directory.users().await?.into_iter();
        let admins = users.filter(|user| user.role == Role::Admin && !user.retired);
        admins.min_by_key(|admin| !admin.has_password).ok_or(Error::NotFound("user"))
    }

    pub(super) async fn first_admin(&self) -> Result<User> {
        let mut users = self.directory.users().await?.into_iter();
        users.find(|user| user.role == Role::Admin && !user.retired).ok_or(Error::NotFound("user"))
    }

    pub(super) fn new_user(&self, email: Option<Email>, role: Role) -> User {
        let created_at = time::whole_seconds(self.clock.now());
        User {
            id: UserId::generate(),
            email,
            role,
            created_at,
            retired: false,
            has_password: false,
            suspended_at: None,
        }
    }
}
