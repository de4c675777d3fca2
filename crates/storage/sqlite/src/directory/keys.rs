use hopwell_core::{ApiKey, Issuers, KeyHash, KeyId, Label, UserId, ports::Write};
use rusqlite::{Connection, Result, Row, params};

use crate::columns::{Statements, timestamp};

pub(super) fn put(db: &Connection, key: &ApiKey) -> Result<Write> {
    let written = db.run(
        "REPLACE INTO api_keys (id, user, name, hash, read_only, created_at, issuers)
         SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
         WHERE EXISTS (SELECT 1 FROM users WHERE id = ?2 AND NOT retired)
           AND NOT EXISTS (SELECT 1 FROM api_keys WHERE hash = ?4 AND id <> ?1)
           AND NOT EXISTS (SELECT 1 FROM users WHERE instr(?7, id) AND id <> ?2
                                                 AND (retired OR role <> 'admin'))",
        params![
            key.id.to_bytes(),
            key.user.to_bytes(),
            key.name.as_str(),
            key.hash.0,
            key.read_only,
            key.created_at.as_microsecond(),
            key.issuers.to_stored(),
        ],
    )?;
    Ok(Write::applied_if(written == 1))
}

pub(super) fn get(db: &Connection, id: KeyId) -> Result<Option<ApiKey>> {
    db.first("SELECT * FROM api_keys WHERE id = ?", [id.to_bytes()], key)
}

pub(super) fn with_hash(db: &Connection, hash: KeyHash) -> Result<Option<ApiKey>> {
    db.first("SELECT * FROM api_keys WHERE hash = ?", [hash.0], key)
}

pub(super) fn of(db: &Connection, user: Option<UserId>) -> Result<Vec<ApiKey>> {
    let of_one = "SELECT * FROM api_keys WHERE user = ? ORDER BY created_at, id";
    match user {
        Some(user) => db.all(of_one, [user.to_bytes()], key),
        None => db.all("SELECT * FROM api_keys ORDER BY created_at, id", [], key),
    }
}

pub(super) fn remove(db: &Connection, id: KeyId) -> Result<()> {
    revoke(db, "id = ?1", id.to_bytes())
}

pub(super) fn remove_those_of(db: &Connection, user: UserId) -> Result<()> {
    revoke(db, "user = ?1", user.to_bytes())
}

pub(super) fn remove_those_issued_for_others_by(db: &Connection, issuer: UserId) -> Result<()> {
    revoke(db, "instr(issuers, ?1) AND user <> ?1", issuer.to_bytes())
}

fn revoke(db: &Connection, condition: &str, id: [u8; 16]) -> Result<()> {
    let remember = format!(
        "INSERT OR IGNORE INTO revoked_keys SELECT hash FROM api_keys
         WHERE {condition} AND user IN (SELECT id FROM users WHERE role = 'admin')"
    );
    db.run(&remember, [id])?;
    db.run(&format!("DELETE FROM api_keys WHERE {condition}"), [id]).map(drop)
}

pub(super) fn was_revoked(db: &Connection, hash: KeyHash) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM revoked_keys WHERE hash = ?")?.exists([hash.0])
}

fn key(row: &Row) -> Result<ApiKey> {
    Ok(ApiKey {
        id: KeyId::from_bytes(row.get(0)?),
        user: UserId::from_bytes(row.get(1)?),
        name: Label::from_stored(row.get(2)?),
        hash: KeyHash(row.get(3)?),
        read_only: row.get(4)?,
        created_at: timestamp(row.get(5)?)?,
        issuers: Issuers::from_stored(row.get_ref(6)?.as_blob()?),
    })
}
