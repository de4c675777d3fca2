use crate::pool::{Columns, Connection, Params, Pool, Row, Transaction, all};
use hopwell_core::{
    ApiKey, Issuers, KeyHash, KeyId, Label, User, UserId,
    ports::{StoreResult, Write},
};

use super::users::{self, AFTER_USER, user_columns};
use crate::columns::Values;

/// The columns that [`key`] reads.
macro_rules! key_columns {
    () => {
        r#"api_keys.id, "user", name, hash, read_only, api_keys.created_at, issuers"#
    };
}

/// It needs the lock on the accounts.
pub(super) async fn put(db: &Transaction, key: &ApiKey) -> StoreResult<Write> {
    let sql = r#"
        INSERT INTO api_keys SELECT $1::bytea, id, $3, $4::bytea, $5, $6, $7::bytea FROM users
        WHERE id = $2 AND NOT retired
          AND NOT EXISTS (SELECT FROM api_keys WHERE hash = $4 AND id <> $1)
          AND NOT EXISTS (SELECT FROM users WHERE position(id IN $7) > 0 AND id <> $2
                                              AND (retired OR role <> 'admin'))
        ON CONFLICT (id) DO UPDATE
        SET "user" = $2, name = $3, hash = $4, read_only = $5, created_at = $6, issuers = $7"#;
    let params: Params = &[
        &key.id.to_bytes(),
        &key.user.to_bytes(),
        &key.name.as_str(),
        &key.hash.0,
        &key.read_only,
        &key.created_at.as_microsecond(),
        &key.issuers.to_stored(),
    ];
    Ok(Write::applied_if(db.execute(sql, params).await? == 1))
}

pub(super) async fn get(pool: &Pool, id: KeyId) -> StoreResult<Option<ApiKey>> {
    let sql = concat!("SELECT ", key_columns!(), " FROM api_keys WHERE id = $1");
    pool.query_opt(sql, &[&id.to_bytes()]).await?.map(|row| key(&row, 0)).transpose()
}

pub(super) async fn with_hash(pool: &Pool, hash: KeyHash) -> StoreResult<Option<(ApiKey, User)>> {
    let sql = concat!(
        "SELECT ",
        user_columns!(),
        ", ",
        key_columns!(),
        r#" FROM api_keys JOIN users ON users.id = "user" WHERE hash = $1"#
    );
    let Some(row) = pool.query_opt(sql, &[&hash.0]).await? else { return Ok(None) };
    Ok(Some((key(&row, AFTER_USER)?, users::user(&row)?)))
}

pub(super) async fn of(pool: &Pool, user: Option<UserId>) -> StoreResult<Vec<ApiKey>> {
    let of_all = concat!("SELECT ", key_columns!(), " FROM api_keys ORDER BY created_at, id");
    let of_one = concat!(
        "SELECT ",
        key_columns!(),
        r#" FROM api_keys WHERE "user" = $1 ORDER BY created_at, id"#
    );
    let rows = match user {
        Some(user) => pool.query(of_one, &[&user.to_bytes()]).await?,
        None => pool.query(of_all, &[]).await?,
    };
    all(rows, |row| key(row, 0))
}

pub(super) async fn remove(pool: &Pool, id: KeyId) -> StoreResult<()> {
    revoke(&pool.get().await?, "id = $1", id.to_bytes()).await
}

pub(super) async fn remove_those_of(db: &Transaction, user: UserId) -> StoreResult<()> {
    revoke(db, r#""user" = $1"#, user.to_bytes()).await
}

pub(super) async fn remove_those_issued_for_others_by(
    db: &Transaction,
    issuer: UserId,
) -> StoreResult<()> {
    revoke(db, r#""user" <> $1 AND position($1 IN issuers) > 0"#, issuer.to_bytes()).await
}

async fn revoke(db: &Connection, condition: &str, id: [u8; 16]) -> StoreResult<()> {
    let sql = format!(
        r#"WITH revoked AS (DELETE FROM api_keys WHERE {condition} RETURNING "user", hash)
           INSERT INTO revoked_keys SELECT hash FROM revoked JOIN users ON id = "user"
           WHERE role = 'admin' ON CONFLICT DO NOTHING"#
    );
    db.execute(&sql, &[&id]).await.map(drop)
}

pub(super) async fn was_revoked(pool: &Pool, hash: KeyHash) -> StoreResult<bool> {
    Ok(pool.query_opt("SELECT FROM revoked_keys WHERE hash = $1", &[&hash.0]).await?.is_some())
}

fn key(row: &Row, first: usize) -> StoreResult<ApiKey> {
    Ok(ApiKey {
        id: KeyId::from_bytes(row.bytes(first)?),
        user: UserId::from_bytes(row.bytes(first + 1)?),
        name: Label::from_stored(row.at(first + 2)?),
        hash: KeyHash(row.bytes(first + 3)?),
        read_only: row.at(first + 4)?,
        created_at: row.time(first + 5)?,
        issuers: Issuers::from_stored(row.at(first + 6)?),
    })
}
