//! What takes a [`Transaction`] here needs the lock on the accounts.

use crate::pool::{Columns, Connection, Params, Pool, Row, Transaction, all};
use hopwell_core::{
    Email, Role, User, UserId,
    ports::{Retirement, StoreResult, Write},
};

use super::{keys, logins};
use crate::columns::Values;

/// The columns that [`user`] reads, which a query gives first.
macro_rules! user_columns {
    () => {
        "users.id, email, role, users.created_at, retired, password IS NOT NULL, suspended"
    };
}
pub(super) use user_columns;

/// The index of the first column after those.
pub(super) const AFTER_USER: usize = 7;

pub(super) async fn add(db: &Transaction, user: &User) -> StoreResult<Write> {
    let sql = "INSERT INTO users VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
    let params: Params = &[
        &user.id.to_bytes(),
        &user.email.as_ref().map(Email::as_str),
        &stored(user.role),
        &user.created_at.as_microsecond(),
        &user.retired,
    ];
    Ok(Write::applied_if(db.execute(sql, params).await? == 1))
}

pub(super) async fn any(db: &Transaction) -> StoreResult<bool> {
    Ok(db.query_opt("SELECT FROM users LIMIT 1", &[]).await?.is_some())
}

pub(super) async fn get(db: &Connection, id: UserId) -> StoreResult<Option<User>> {
    let sql = concat!("SELECT ", user_columns!(), " FROM users WHERE id = $1");
    db.query_opt(sql, &[&id.to_bytes()]).await?.as_ref().map(user).transpose()
}

pub(super) async fn oldest_first(pool: &Pool) -> StoreResult<Vec<User>> {
    let sql = concat!("SELECT ", user_columns!(), " FROM users ORDER BY created_at, id");
    all(pool.query(sql, &[]).await?, user)
}

pub(super) async fn set_email(db: &Transaction, id: UserId, email: &Email) -> StoreResult<Write> {
    let sql = "UPDATE users SET email = $2 WHERE id = $1 AND NOT retired
               AND NOT EXISTS (SELECT FROM users WHERE email = $2 AND id <> $1)";
    Ok(Write::applied_if(db.execute(sql, &[&id.to_bytes(), &email.as_str()]).await? == 1))
}

pub(super) async fn set_role(db: &Transaction, id: UserId, role: Role) -> StoreResult<Write> {
    if role != Role::Admin {
        if let Some(user) = get(db, id).await?
            && is_last_admin(db, &user).await?
        {
            return Ok(Write::Conflict);
        }
        logins::void_invitations_by(db, id).await?;
        keys::remove_those_issued_for_others_by(db, id).await?;
    }
    let sql = "UPDATE users SET role = $2 WHERE id = $1 AND NOT retired AND suspended IS NULL";
    Ok(Write::applied_if(db.execute(sql, &[&id.to_bytes(), &stored(role)]).await? == 1))
}

pub(super) async fn retire(db: &Transaction, id: UserId) -> StoreResult<Retirement> {
    let Some(user) = get(db, id).await? else { return Ok(Retirement::NoSuchUser) };
    if is_last_admin(db, &user).await? {
        return Ok(Retirement::LastAdministrator);
    }
    db.execute("UPDATE users SET retired = TRUE WHERE id = $1", &[&id.to_bytes()]).await?;
    keys::remove_those_of(db, id).await?;
    keys::remove_those_issued_for_others_by(db, id).await?;
    logins::set_password(db, id, None).await?;
    logins::void_invitations_by(db, id).await?;
    Ok(Retirement::Retired)
}

pub(super) async fn remove(db: &Transaction, id: UserId) -> StoreResult<()> {
    db.execute("DELETE FROM users WHERE id = $1 AND retired", &[&id.to_bytes()]).await.map(drop)
}

async fn is_last_admin(db: &Transaction, user: &User) -> StoreResult<bool> {
    let successor = r#"
        SELECT FROM users WHERE role = 'admin' AND NOT retired AND id <> $1 AND (
            password IS NOT NULL OR NOT $2 AND (
                EXISTS (SELECT FROM api_keys
                        WHERE "user" = users.id AND NOT read_only AND position($1 IN issuers) = 0)
                OR NOT EXISTS (SELECT FROM api_keys WHERE "user" = $1 AND NOT read_only)))
        LIMIT 1"#;
    let params: Params = &[&user.id.to_bytes(), &user.has_password];
    Ok(user.role == Role::Admin && db.query_opt(successor, params).await?.is_none())
}

fn stored(role: Role) -> &'static str {
    match role {
        Role::Member => "member",
        Role::Admin => "admin",
    }
}

pub(super) fn user(row: &Row) -> StoreResult<User> {
    Ok(User {
        id: UserId::from_bytes(row.bytes(0)?),
        email: row.at::<Option<String>>(1)?.map(Email::from_stored),
        role: if row.at::<&str>(2)? == "admin" { Role::Admin } else { Role::Member },
        created_at: row.time(3)?,
        retired: row.at(4)?,
        has_password: row.at(5)?,
        suspended_at: row.optional(6, Row::time)?,
    })
}
