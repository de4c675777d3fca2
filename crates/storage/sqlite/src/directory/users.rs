use hopwell_core::{
    Email, Role, User, UserId,
    ports::{Retirement, Write},
};
use rusqlite::{Connection, Result, Row, params};

use super::{keys, logins};
use crate::columns::{Statements, text, timestamp};

pub(super) fn add(db: &Connection, user: &User) -> Result<Write> {
    let (email, role) = (user.email.as_ref().map(Email::as_str), stored(user.role));
    let added = db.run(
        "INSERT INTO users (id, email, role, created_at, retired) VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO NOTHING",
        params![user.id.to_bytes(), email, role, user.created_at.as_microsecond(), user.retired],
    )?;
    Ok(Write::applied_if(added == 1))
}

pub(super) fn any(db: &Connection) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM users")?.exists([])
}

pub(super) fn get(db: &Connection, id: UserId) -> Result<Option<User>> {
    db.first("SELECT * FROM users WHERE id = ?", [id.to_bytes()], user)
}

pub(super) fn all(db: &Connection) -> Result<Vec<User>> {
    db.all("SELECT * FROM users ORDER BY created_at, id", [], user)
}

pub(super) fn set_email(db: &Connection, id: UserId, email: &Email) -> Result<Write> {
    let sql = "UPDATE OR IGNORE users SET email = ? WHERE id = ? AND NOT retired";
    Ok(Write::applied_if(db.run(sql, params![email.as_str(), id.to_bytes()])? == 1))
}

pub(super) fn set_role(db: &Connection, id: UserId, role: Role) -> Result<Write> {
    if role != Role::Admin {
        if get(db, id)?.map_or(Ok(false), |user| is_last_admin(db, &user))? {
            return Ok(Write::Conflict);
        }
        logins::void_invitations_by(db, id)?;
        keys::remove_those_issued_for_others_by(db, id)?;
    }
    let sql = "UPDATE users SET role = ? WHERE id = ? AND NOT retired AND suspended IS NULL";
    Ok(Write::applied_if(db.run(sql, params![stored(role), id.to_bytes()])? == 1))
}

pub(super) fn retire(db: &Connection, id: UserId) -> Result<Retirement> {
    let Some(user) = get(db, id)? else { return Ok(Retirement::NoSuchUser) };
    if is_last_admin(db, &user)? {
        return Ok(Retirement::LastAdministrator);
    }
    db.run("UPDATE users SET retired = TRUE WHERE id = ?", [id.to_bytes()])?;
    keys::remove_those_of(db, id)?;
    keys::remove_those_issued_for_others_by(db, id)?;
    logins::set_password(db, id, None)?;
    logins::void_invitations_by(db, id)?;
    Ok(Retirement::Retired)
}

pub(super) fn remove(db: &Connection, id: UserId) -> Result<()> {
    db.run("DELETE FROM users WHERE id = ? AND retired", [id.to_bytes()]).map(drop)
}

fn is_last_admin(db: &Connection, user: &User) -> Result<bool> {
    let successor = "
        SELECT 1 FROM users WHERE role = 'admin' AND NOT retired AND id <> ?1 AND (
            password IS NOT NULL OR NOT ?2 AND (
                EXISTS (SELECT 1 FROM api_keys
                        WHERE user = users.id AND NOT read_only AND instr(issuers, ?1) = 0)
                OR NOT EXISTS (SELECT 1 FROM api_keys WHERE user = ?1 AND NOT read_only)))";
    let params = params![user.id.to_bytes(), user.has_password];
    Ok(user.role == Role::Admin && !db.prepare_cached(successor)?.exists(params)?)
}

fn stored(role: Role) -> &'static str {
    match role {
        Role::Member => "member",
        Role::Admin => "admin",
    }
}

pub(super) fn user(row: &Row) -> Result<User> {
    Ok(User {
        id: UserId::from_bytes(row.get(0)?),
        email: row.get::<_, Option<String>>(1)?.map(Email::from_stored),
        role: if text(row, 2)? == "admin" { Role::Admin } else { Role::Member },
        created_at: timestamp(row.get(3)?)?,
        retired: row.get(4)?,
        has_password: row.get_ref(5)?.as_str_or_null()?.is_some(),
        suspended_at: row.get::<_, Option<i64>>(6)?.map(timestamp).transpose()?,
    })
}
