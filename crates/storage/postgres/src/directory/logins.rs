use crate::pool::{Columns, Connection, Params, Row, Transaction, all, clamped};
use async_trait::async_trait;
use hopwell_core::{
    Email, Login, Pass, PasswordHash, TokenHash, User, UserId,
    ports::{Acceptance, Logins, StoreResult, Write},
};
use jiff::Timestamp;

use super::{
    PostgresDirectory, commit,
    users::{self, AFTER_USER, user_columns},
};
use crate::columns::Values;

macro_rules! pass_and_user {
    ($table:literal) => {
        concat!(
            "SELECT ",
            user_columns!(),
            r#", hash, "user", expires_at FROM "#,
            $table,
            r#" JOIN users ON id = "user" WHERE hash = $1"#
        )
    };
}

const SESSION: &str = pass_and_user!("sessions");
const INVITATION: &str = pass_and_user!("invitations");

#[async_trait]
impl Logins for PostgresDirectory {
    async fn login(&self, email: &Email) -> StoreResult<Option<Login>> {
        let sql = concat!(
            "SELECT ",
            user_columns!(),
            ", password FROM users WHERE email = $1 AND password IS NOT NULL"
        );
        let found = self.0.lookups.query_opt(sql, &[&email.as_str()]).await?;
        let Some(row) = found else { return Ok(None) };
        Ok(Some(Login { user: users::user(&row)?, password: PasswordHash(row.at(AFTER_USER)?) }))
    }

    async fn replace_password(&self, old: &Login, new: &PasswordHash) -> StoreResult<Write> {
        let db = self.accounts().await?;
        if !has_password(&db, old.user.id, &old.password).await? {
            return Ok(Write::Conflict);
        }
        set_password(&db, old.user.id, Some(new)).await?;
        commit(Write::Applied, db).await
    }

    async fn add_session(
        &self,
        session: Pass,
        verified: &PasswordHash,
        most: usize,
    ) -> StoreResult<Write> {
        let db = self.accounts().await?;
        if !has_password(&db, session.user, verified).await? {
            return Ok(Write::Conflict);
        }
        let (user, expires_at) = (session.user.to_bytes(), session.expires_at.as_microsecond());
        let make_room = r#"DELETE FROM sessions WHERE hash = ANY(ARRAY(
            SELECT hash FROM sessions WHERE "user" = $1 ORDER BY expires_at DESC OFFSET $2))"#;
        db.execute(make_room, &[&user, &clamped(most.saturating_sub(1))]).await?;
        let add = "INSERT INTO sessions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        let added = db.execute(add, &[&session.hash.0, &user, &expires_at]).await?;
        commit(Write::applied_if(added == 1), db).await
    }

    async fn session(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>> {
        with_user(&self.0.lookups.get().await?, SESSION, hash).await
    }

    async fn remove_session(&self, hash: TokenHash) -> StoreResult<()> {
        self.0.writes.execute("DELETE FROM sessions WHERE hash = $1", &[&hash.0]).await.map(drop)
    }

    async fn put_invitation(&self, invitation: Pass, by: Option<UserId>) -> StoreResult<Write> {
        let sql = r#"INSERT INTO invitations SELECT $1, id, $3, $4 FROM users
                     WHERE id = $2 AND NOT retired
                     ON CONFLICT ("user") DO UPDATE SET hash = $1, expires_at = $3, made_by = $4"#;
        let Pass { hash, user, expires_at } = invitation;
        let row: Params =
            &[&hash.0, &user.to_bytes(), &expires_at.as_microsecond(), &by.map(UserId::to_bytes)];
        let db = self.accounts().await?;
        commit(Write::applied_if(db.execute(sql, row).await? == 1), db).await
    }

    async fn invitation(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>> {
        with_user(&self.0.lookups.get().await?, INVITATION, hash).await
    }

    async fn invitations(&self) -> StoreResult<Vec<Pass>> {
        let sql = r#"SELECT hash, "user", expires_at FROM invitations"#;
        all(self.0.bulk.query(sql, &[]).await?, |row| pass(row, 0))
    }

    async fn accept_invitation(
        &self,
        hash: TokenHash,
        email: &Email,
        password: &PasswordHash,
    ) -> StoreResult<Acceptance> {
        let db = self.accounts().await?;
        let Some((Pass { user, .. }, _)) = with_user(&db, INVITATION, hash).await? else {
            return Ok(Acceptance::NoSuchInvitation);
        };
        if users::set_email(&db, user, email).await? == Write::Conflict {
            return Ok(Acceptance::EmailTaken);
        }
        set_password(&db, user, Some(password)).await?;
        commit(Acceptance::Accepted, db).await
    }

    async fn remove_expired_passes(&self, now: Timestamp) -> StoreResult<()> {
        let (db, now) = (self.accounts().await?, now.as_microsecond());
        db.execute("DELETE FROM sessions WHERE expires_at <= $1", &[&now]).await?;
        db.execute("DELETE FROM invitations WHERE expires_at <= $1", &[&now]).await?;
        db.commit().await
    }
}

/// Whatever let the user in before no longer does.
pub(super) async fn set_password(
    db: &Transaction,
    id: UserId,
    new: Option<&PasswordHash>,
) -> StoreResult<()> {
    let sql = r#"WITH signed_out AS (DELETE FROM sessions WHERE "user" = $1),
                      uninvited AS (DELETE FROM invitations WHERE "user" = $1)
                 UPDATE users SET password = $2 WHERE id = $1"#;
    db.execute(sql, &[&id.to_bytes(), &new.map(|hash| &hash.0)]).await.map(drop)
}

/// Whoever made a link can use it, and so come back as somebody else.
pub(super) async fn void_invitations_by(db: &Transaction, id: UserId) -> StoreResult<()> {
    db.execute("DELETE FROM invitations WHERE made_by = $1", &[&id.to_bytes()]).await.map(drop)
}

async fn has_password(db: &Transaction, id: UserId, password: &PasswordHash) -> StoreResult<bool> {
    let sql = "SELECT FROM users WHERE id = $1 AND password = $2";
    Ok(db.query_opt(sql, &[&id.to_bytes(), &password.0]).await?.is_some())
}

async fn with_user(
    db: &Connection,
    select: &str,
    hash: TokenHash,
) -> StoreResult<Option<(Pass, User)>> {
    let Some(row) = db.query_opt(select, &[&hash.0]).await? else { return Ok(None) };
    Ok(Some((pass(&row, AFTER_USER)?, users::user(&row)?)))
}

fn pass(row: &Row, first: usize) -> StoreResult<Pass> {
    Ok(Pass {
        hash: TokenHash(row.bytes(first)?),
        user: UserId::from_bytes(row.bytes(first + 1)?),
        expires_at: row.time(first + 2)?,
    })
}
