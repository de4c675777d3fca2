use async_trait::async_trait;
use hopwell_core::{
    ApiKey, Email, Role, User, UserId,
    ports::{Retirement, StoreResult, Users, Write},
};
use jiff::Timestamp;

use crate::{
    ACCOUNTS, Lane, Outcome, Row, SqlDirectory, Statement,
    driver::{guard, sql},
    keys, sessions,
};

/// These are the columns that [`user`] reads.
pub(crate) const USER: &str =
    "users.id, email, role, users.created_at, retired, password IS NOT NULL, suspended";

/// This matches unless the user is [the last administrator](Retirement::LastAdministrator).
const HAS_SUCCESSOR: &str = r#"
    SELECT 1 FROM users AS leaving WHERE id = $1 AND (role <> 'admin' OR EXISTS (
        SELECT 1 FROM users WHERE role = 'admin' AND NOT retired AND id <> $1 AND (
            password IS NOT NULL OR leaving.password IS NULL AND (
                EXISTS (SELECT 1 FROM api_keys
                        WHERE "user" = users.id AND NOT read_only AND instr(issuers, $1) = 0)
                OR NOT EXISTS (SELECT 1 FROM api_keys WHERE "user" = $1 AND NOT read_only)))))"#;

#[async_trait]
impl Users for SqlDirectory {
    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write> {
        let is_first = guard("SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM users)", &[]);
        let mut steps = vec![is_first, add(user)];
        steps.extend(keys::put(key));
        self.write_if(ACCOUNTS, steps).await
    }

    async fn add_user(&self, user: &User) -> StoreResult<Write> {
        self.write_if(ACCOUNTS, [add(user)]).await
    }

    async fn user(&self, id: UserId) -> StoreResult<Option<User>> {
        let query = sql(format!("SELECT {USER} FROM users WHERE id = $1"), &[&id]);
        self.first(Lane::Lookup, query, user).await
    }

    async fn users(&self) -> StoreResult<Vec<User>> {
        let query = sql(format!("SELECT {USER} FROM users ORDER BY created_at, id"), &[]);
        // This avoids the bulk lane, because each node must learn of a suspension within a second.
        self.all(Lane::Write, query, user).await
    }

    async fn set_email(&self, id: UserId, email: &Email) -> StoreResult<Write> {
        let update = "UPDATE users SET email = $2 WHERE id = $1 AND NOT retired
                      AND NOT EXISTS (SELECT 1 FROM users WHERE email = $2 AND id <> $1)";
        self.write_if(ACCOUNTS, [guard(update, &[&id, email])]).await
    }

    async fn set_role(&self, id: UserId, role: Role) -> StoreResult<Write> {
        let mut steps = if role == Role::Admin { Vec::new() } else { step_down(id) };
        let update =
            "UPDATE users SET role = $2 WHERE id = $1 AND NOT retired AND suspended IS NULL";
        steps.push(guard(update, &[&id, &role]));
        self.write_if(ACCOUNTS, steps).await
    }

    async fn set_suspension(&self, id: UserId, since: Option<Timestamp>) -> StoreResult<Write> {
        let update = "UPDATE users SET suspended = CASE WHEN $2 THEN coalesce(suspended, $3) END
                      WHERE id = $1 AND role = 'member' AND NOT retired";
        self.write_if(ACCOUNTS, [guard(update, &[&id, &since.is_some(), &since])]).await
    }

    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement> {
        let mut steps = vec![guard("UPDATE users SET retired = TRUE WHERE id = $1", &[&id])];
        steps.extend(step_down(id));
        steps.extend(keys::revoke(r#""user" = $1"#, &id));
        steps.extend(sessions::set_password(id, None));
        Ok(match self.0.write(Lane::Write, ACCOUNTS, steps).await? {
            Outcome::Committed(_) => Retirement::Retired,
            Outcome::RolledBack(0) => Retirement::NoSuchUser,
            Outcome::RolledBack(_) => Retirement::LastAdministrator,
        })
    }

    async fn remove_user(&self, id: UserId) -> StoreResult<()> {
        self.write(ACCOUNTS, [sql("DELETE FROM users WHERE id = $1 AND retired", &[&id])]).await
    }
}

pub(crate) fn is_active(id: UserId) -> Statement {
    guard("SELECT 1 FROM users WHERE id = $1 AND NOT retired", &[&id])
}

fn add(user: &User) -> Statement {
    guard(
        "INSERT INTO users (id, email, role, created_at, retired) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING",
        &[&user.id, &user.email, &user.role, &user.created_at, &user.retired],
    )
}

/// An administrator has seen the invitations and keys that they made for others, and could come
/// back with one of them.
fn step_down(id: UserId) -> Vec<Statement> {
    let cancel_invitations = sql("DELETE FROM invitations WHERE made_by = $1", &[&id]);
    let mut steps = vec![guard(HAS_SUCCESSOR, &[&id]), cancel_invitations];
    steps.extend(keys::revoke(r#""user" <> $1 AND instr(issuers, $1) > 0"#, &id));
    steps
}

pub(crate) fn user(row: &mut Row) -> StoreResult<User> {
    Ok(User {
        id: row.take()?,
        email: row.take()?,
        role: row.take()?,
        created_at: row.take()?,
        retired: row.take()?,
        has_password: row.take()?,
        suspended_at: row.take()?,
    })
}
