use hopwell_core::{
    Email, Role, User, UserId,
    ports::{Retirement, Write},
};
use rusqlite::{Connection, Result, Row, params};

use crate::columns::{Statements, text, timestamp};

pub(super) fn add(db: &Connection, user: &User) -> Result<Write> {
    let role = match user.role {
        Role::Member => "member",
        Role::Admin => "admin",
    };
    let email = user.email.as_ref().map(Email::as_str);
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

pub(super) fn retire(db: &Connection, id: UserId) -> Result<Retirement> {
    let Some(user) = get(db, id)? else { return Ok(Retirement::NoSuchUser) };
    let other_admin = "SELECT 1 FROM users WHERE role = 'admin' AND NOT retired AND id <> ?";
    if user.role == Role::Admin && !db.prepare_cached(other_admin)?.exists([id.to_bytes()])? {
        return Ok(Retirement::LastAdministrator);
    }
    db.run("UPDATE users SET retired = TRUE WHERE id = ?", [id.to_bytes()])?;
    db.run("DELETE FROM api_keys WHERE user = ?", [id.to_bytes()])?;
    Ok(Retirement::Retired)
}

pub(super) fn remove(db: &Connection, id: UserId) -> Result<()> {
    db.run("DELETE FROM users WHERE id = ? AND retired", [id.to_bytes()]).map(drop)
}

fn user(row: &Row) -> Result<User> {
    Ok(User {
        id: UserId::from_bytes(row.get(0)?),
        email: row.get::<_, Option<String>>(1)?.map(Email::from_stored),
        role: if text(row, 2)? == "admin" { Role::Admin } else { Role::Member },
        created_at: timestamp(row.get(3)?)?,
        retired: row.get(4)?,
    })
}
