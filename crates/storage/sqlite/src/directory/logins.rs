use async_trait::async_trait;
use hopwell_core::{
    Email, Login, Pass, PasswordHash, TokenHash, User, UserId,
    ports::{Acceptance, Logins, StoreResult, Write},
};
use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params};

use super::{SqliteDirectory, users};
use crate::columns::{Statements, timestamp};

const SESSION: &str = "SELECT * FROM sessions WHERE hash = ?";
const INVITATION: &str = "SELECT * FROM invitations WHERE hash = ?";

#[async_trait]
impl Logins for SqliteDirectory {
    async fn login(&self, email: &Email) -> StoreResult<Option<Login>> {
        let sql = "SELECT * FROM users WHERE email = ? AND password IS NOT NULL";
        let email = email.clone();
        self.0.lookups.read(move |db| db.first(sql, [email.as_str()], login)).await
    }

    async fn replace_password(&self, old: &Login, new: &PasswordHash) -> StoreResult<Write> {
        let (user, old, new) = (old.user.id, old.password.clone(), new.clone());
        let replace = self.0.write(move |db| {
            if !has_password(db, user, &old)? {
                return Ok(Write::Conflict);
            }
            set_password(db, user, Some(&new))?;
            Ok(Write::Applied)
        });
        replace.await
    }

    async fn add_session(
        &self,
        session: Pass,
        verified: &PasswordHash,
        most: usize,
    ) -> StoreResult<Write> {
        let verified = verified.clone();
        let add = self.0.write(move |db| {
            if !has_password(db, session.user, &verified)? {
                return Ok(Write::Conflict);
            }
            db.run(
                "DELETE FROM sessions WHERE hash IN (SELECT hash FROM sessions WHERE user = ?
                 ORDER BY expires_at DESC LIMIT -1 OFFSET ?)",
                params![session.user.to_bytes(), most.saturating_sub(1)],
            )?;
            let row =
                (session.hash.0, session.user.to_bytes(), session.expires_at.as_microsecond());
            let added = db.run("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?)", row)?;
            Ok(Write::applied_if(added == 1))
        });
        add.await
    }

    async fn session(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>> {
        self.0.lookups.read(move |db| with_user(db, SESSION, hash)).await
    }

    async fn remove_session(&self, hash: TokenHash) -> StoreResult<()> {
        let sql = "DELETE FROM sessions WHERE hash = ?";
        self.0.write(move |db| db.run(sql, [hash.0]).map(drop)).await
    }

    async fn put_invitation(&self, invitation: Pass, by: Option<UserId>) -> StoreResult<Write> {
        let sql = "REPLACE INTO invitations SELECT ?1, ?2, ?3, ?4
                   WHERE EXISTS (SELECT 1 FROM users WHERE id = ?2 AND NOT retired)";
        let Pass { hash, user, expires_at } = invitation;
        let row = (hash.0, user.to_bytes(), expires_at.as_microsecond(), by.map(UserId::to_bytes));
        self.0.write(move |db| Ok(Write::applied_if(db.run(sql, row)? == 1))).await
    }

    async fn invitation(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>> {
        self.0.lookups.read(move |db| with_user(db, INVITATION, hash)).await
    }

    async fn invitations(&self) -> StoreResult<Vec<Pass>> {
        self.0.queries.read(|db| db.all("SELECT * FROM invitations", [], pass)).await
    }

    async fn accept_invitation(
        &self,
        hash: TokenHash,
        email: &Email,
        password: &PasswordHash,
    ) -> StoreResult<Acceptance> {
        let (email, password) = (email.clone(), password.clone());
        let accept = self.0.write(move |db| {
            let Some(Pass { user, .. }) = db.first(INVITATION, [hash.0], pass)? else {
                return Ok(Acceptance::NoSuchInvitation);
            };
            if users::set_email(db, user, &email)? == Write::Conflict {
                return Ok(Acceptance::EmailTaken);
            }
            set_password(db, user, Some(&password))?;
            Ok(Acceptance::Accepted)
        });
        accept.await
    }

    async fn remove_expired_passes(&self, now: Timestamp) -> StoreResult<()> {
        let remove = self.0.write(move |db| {
            db.run("DELETE FROM sessions WHERE expires_at <= ?", [now.as_microsecond()])?;
            db.run("DELETE FROM invitations WHERE expires_at <= ?", [now.as_microsecond()])
        });
        remove.await.map(drop)
    }
}

/// Whatever let the user in before no longer does.
pub(super) fn set_password(db: &Connection, id: UserId, new: Option<&PasswordHash>) -> Result<()> {
    let (id, new) = (id.to_bytes(), new.map(|hash| &hash.0));
    db.run("UPDATE users SET password = ? WHERE id = ?", params![new, id])?;
    db.run("DELETE FROM sessions WHERE user = ?", [id])?;
    db.run("DELETE FROM invitations WHERE user = ?", [id]).map(drop)
}

/// Whoever made a link can use it, and so come back as somebody else.
pub(super) fn void_invitations_by(db: &Connection, id: UserId) -> Result<()> {
    db.run("DELETE FROM invitations WHERE made_by = ?", [id.to_bytes()]).map(drop)
}

fn has_password(db: &Connection, id: UserId, password: &PasswordHash) -> Result<bool> {
    let sql = "SELECT 1 FROM users WHERE id = ? AND password = ?";
    db.prepare_cached(sql)?.exists(params![id.to_bytes(), password.0])
}

fn with_user(db: &Connection, select: &str, hash: TokenHash) -> Result<Option<(Pass, User)>> {
    let Some(pass) = db.first(select, [hash.0], pass)? else { return Ok(None) };
    Ok(users::get(db, pass.user)?.map(|user| (pass, user)))
}

fn login(row: &Row) -> Result<Login> {
    Ok(Login { user: users::user(row)?, password: PasswordHash(row.get("password")?) })
}

fn pass(row: &Row) -> Result<Pass> {
    Ok(Pass {
        hash: TokenHash(row.get(0)?),
        user: UserId::from_bytes(row.get(1)?),
        expires_at: timestamp(row.get(2)?)?,
    })
}
