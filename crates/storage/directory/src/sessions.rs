use async_trait::async_trait;
use hopwell_core::{
    Email, Login, Pass, PasswordHash, TokenHash, User, UserId,
    ports::{Acceptance, Sessions, StoreResult, Write},
};
use jiff::Timestamp;

use crate::{
    ACCOUNTS, Lane, Outcome, Row, SqlDirectory, Statement,
    driver::{guard, sql},
    users::{self, USER, user},
};

/// These are the columns that [`pass`] reads, in `sessions` and `invitations` alike.
const PASS: &str = r#"hash, "user", expires_at"#;

#[async_trait]
impl Sessions for SqlDirectory {
    async fn login(&self, email: &Email) -> StoreResult<Option<Login>> {
        let query =
            format!("SELECT {USER}, password FROM users WHERE email = $1 AND password IS NOT NULL");
        let login = |row: &mut Row| Ok(Login { user: user(row)?, password: row.take()? });
        self.first(Lane::Lookup, sql(query, &[email]), login).await
    }

    async fn replace_password(&self, old: &Login, new: &PasswordHash) -> StoreResult<Write> {
        let mut steps = vec![has_password(old.user.id, &old.password)];
        steps.extend(set_password(old.user.id, Some(new)));
        self.write_if(ACCOUNTS, steps).await
    }

    async fn add_session(
        &self,
        session: Pass,
        verified: &PasswordHash,
        max: usize,
    ) -> StoreResult<Write> {
        let Pass { hash, user, expires_at } = session;
        let make_room = r#"DELETE FROM sessions WHERE "user" = $1 AND hash NOT IN (
            SELECT hash FROM sessions WHERE "user" = $1 ORDER BY expires_at DESC LIMIT $2)"#;
        let add = "INSERT INTO sessions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        let steps = [
            has_password(user, verified),
            sql(make_room, &[&user, &max.saturating_sub(1)]),
            guard(add, &[&hash, &user, &expires_at]),
        ];
        self.write_if(ACCOUNTS, steps).await
    }

    async fn session(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>> {
        self.pass_and_user("sessions", hash).await
    }

    async fn remove_session(&self, hash: TokenHash) -> StoreResult<()> {
        self.write(None, [sql("DELETE FROM sessions WHERE hash = $1", &[&hash])]).await
    }

    async fn put_invitation(&self, invitation: Pass, by: Option<UserId>) -> StoreResult<Write> {
        let Pass { hash, user, expires_at } = invitation;
        let upsert = r#"INSERT INTO invitations VALUES ($1, $2, $3, $4)
                        ON CONFLICT ("user") DO UPDATE SET hash = $1, expires_at = $3, made_by = $4"#;
        let steps = [users::is_active(user), sql(upsert, &[&hash, &user, &expires_at, &by])];
        self.write_if(ACCOUNTS, steps).await
    }

    async fn invitation(&self, hash: TokenHash) -> StoreResult<Option<(Pass, User)>> {
        self.pass_and_user("invitations", hash).await
    }

    async fn invitations(&self) -> StoreResult<Vec<Pass>> {
        self.all(Lane::Bulk, sql(format!("SELECT {PASS} FROM invitations"), &[]), pass).await
    }

    async fn accept_invitation(
        &self,
        hash: TokenHash,
        email: &Email,
        password: &PasswordHash,
    ) -> StoreResult<Acceptance> {
        let invited = r#"(SELECT "user" FROM invitations WHERE hash = $1)"#;
        let update = format!(
            "UPDATE users SET email = $2, password = $3 WHERE id = {invited} AND NOT retired
             AND NOT EXISTS (SELECT 1 FROM users WHERE email = $2 AND id <> {invited})"
        );
        let steps = vec![
            guard("SELECT 1 FROM invitations WHERE hash = $1", &[&hash]),
            guard(update, &[&hash, email, password]),
            sql(format!(r#"DELETE FROM sessions WHERE "user" = {invited}"#), &[&hash]),
            sql("DELETE FROM invitations WHERE hash = $1", &[&hash]),
        ];
        Ok(match self.0.write(Lane::Write, ACCOUNTS, steps).await? {
            Outcome::Committed(_) => Acceptance::Accepted,
            Outcome::RolledBack(0) => Acceptance::NoSuchInvitation,
            Outcome::RolledBack(_) => Acceptance::EmailTaken,
        })
    }

    async fn remove_expired_passes(&self, now: Timestamp) -> StoreResult<()> {
        let remove = |table| sql(format!("DELETE FROM {table} WHERE expires_at <= $1"), &[&now]);
        self.write(ACCOUNTS, ["sessions", "invitations"].map(remove)).await
    }
}

impl SqlDirectory {
    async fn pass_and_user(
        &self,
        table: &'static str,
        hash: TokenHash,
    ) -> StoreResult<Option<(Pass, User)>> {
        let query = format!(
            r#"SELECT {PASS}, {USER} FROM {table} JOIN users ON id = "user" WHERE hash = $1"#
        );
        self.first(Lane::Lookup, sql(query, &[&hash]), |row| Ok((pass(row)?, user(row)?))).await
    }
}

/// Also removes the user's sessions and invitation, which would let the old password's holder in.
pub(crate) fn set_password(id: UserId, new: Option<&PasswordHash>) -> [Statement; 3] {
    [
        sql("UPDATE users SET password = $2 WHERE id = $1", &[&id, &new]),
        sql(r#"DELETE FROM sessions WHERE "user" = $1"#, &[&id]),
        sql(r#"DELETE FROM invitations WHERE "user" = $1"#, &[&id]),
    ]
}

fn has_password(id: UserId, password: &PasswordHash) -> Statement {
    guard("SELECT 1 FROM users WHERE id = $1 AND password = $2", &[&id, password])
}

fn pass(row: &mut Row) -> StoreResult<Pass> {
    Ok(Pass { hash: row.take()?, user: row.take()?, expires_at: row.take()? })
}
