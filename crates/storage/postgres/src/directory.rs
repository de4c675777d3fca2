mod forms;
mod keys;
mod logins;
mod moderation;
mod reports;
mod sites;
mod strikes;
mod teamwork;
mod users;
mod visitor_keys;

use std::sync::Arc;

use crate::pool::{Columns, Transaction};
use async_trait::async_trait;
use hopwell_core::{
    ApiKey, Domain, DomainSettings, Email, KeyHash, KeyId, Role, User, UserId,
    ports::{Directory, Issuance, Retirement, StoreResult, VisitorKey, Write},
};

use crate::{columns::bigint, database::Database};

pub(crate) struct PostgresDirectory(pub Arc<Database>);

impl PostgresDirectory {
    /// A transaction that has users, keys, sessions, invitations and strikes to itself, on all
    /// nodes. Their rules span many rows, and their writes are too few to need a finer lock.
    async fn accounts(&self) -> StoreResult<Transaction> {
        let transaction = self.0.writes.begin().await?;
        transaction.lock("accounts").await?;
        Ok(transaction)
    }
}

async fn commit<T>(outcome: T, transaction: Transaction) -> StoreResult<T> {
    transaction.commit().await.map(|()| outcome)
}

#[async_trait]
impl Directory for PostgresDirectory {
    async fn secret(&self, name: &str, candidate: [u8; 16]) -> StoreResult<[u8; 16]> {
        let select = "SELECT value FROM secrets WHERE name = $1";
        // Looking first lets a server start, and redirect, while writes are failing.
        if let Some(row) = self.0.lookups.query_opt(select, &[&name]).await? {
            return row.bytes(0);
        }
        let connection = self.0.writes.get().await?;
        let adopt = "INSERT INTO secrets VALUES ($1, $2) ON CONFLICT DO NOTHING";
        connection.execute(adopt, &[&name, &&candidate[..]]).await?;
        connection.query_one(select, &[&name]).await?.bytes(0)
    }

    async fn visitor_keys(&self, candidates: Vec<VisitorKey>) -> StoreResult<Vec<VisitorKey>> {
        visitor_keys::keep_only(&self.0.writes, &candidates).await
    }

    async fn issuance(&self) -> StoreResult<Option<Issuance>> {
        let sql = "SELECT floor, shortest_length FROM issuance";
        let Some(row) = self.0.lookups.query_opt(sql, &[]).await? else { return Ok(None) };
        Ok(Some(Issuance { floor: row.number(0)?, shortest_length: row.number(1)? }))
    }

    async fn record_issuance(&self, first: u64, issuance: Issuance) -> StoreResult<Write> {
        let sql = r#"INSERT INTO issuance VALUES (1, $1, $2) ON CONFLICT ("only") DO UPDATE
                     SET floor = $1, shortest_length = least(issuance.shortest_length, $2)
                     WHERE issuance.floor <= $3"#;
        let (floor, length) = (bigint(issuance.floor)?, i64::from(issuance.shortest_length));
        let changed = self.0.writes.execute(sql, &[&floor, &length, &bigint(first)?]).await?;
        Ok(Write::applied_if(changed == 1))
    }

    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write> {
        let db = self.accounts().await?;
        let is_first = !users::any(&db).await? && users::add(&db, user).await? == Write::Applied;
        commit(if is_first { keys::put(&db, key).await? } else { Write::Conflict }, db).await
    }

    async fn add_user(&self, user: &User) -> StoreResult<Write> {
        let db = self.accounts().await?;
        commit(users::add(&db, user).await?, db).await
    }

    async fn user(&self, id: UserId) -> StoreResult<Option<User>> {
        users::get(&self.0.lookups.get().await?, id).await
    }

    async fn users(&self) -> StoreResult<Vec<User>> {
        // Not with the slow reads, since each node must learn of a suspension within a second.
        users::oldest_first(&self.0.writes).await
    }

    async fn set_email(&self, id: UserId, email: &Email) -> StoreResult<Write> {
        let db = self.accounts().await?;
        commit(users::set_email(&db, id, email).await?, db).await
    }

    async fn set_role(&self, id: UserId, role: Role) -> StoreResult<Write> {
        let db = self.accounts().await?;
        commit(users::set_role(&db, id, role).await?, db).await
    }

    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement> {
        let db = self.accounts().await?;
        commit(users::retire(&db, id).await?, db).await
    }

    async fn remove_user(&self, id: UserId) -> StoreResult<()> {
        let db = self.accounts().await?;
        users::remove(&db, id).await?;
        db.commit().await
    }

    async fn put_key(&self, key: &ApiKey) -> StoreResult<Write> {
        let db = self.accounts().await?;
        commit(keys::put(&db, key).await?, db).await
    }

    async fn key(&self, id: KeyId) -> StoreResult<Option<ApiKey>> {
        keys::get(&self.0.lookups, id).await
    }

    async fn key_with_hash(&self, hash: KeyHash) -> StoreResult<Option<(ApiKey, User)>> {
        keys::with_hash(&self.0.lookups, hash).await
    }

    async fn keys(&self, user: Option<UserId>) -> StoreResult<Vec<ApiKey>> {
        keys::of(&self.0.bulk, user).await
    }

    async fn remove_key(&self, id: KeyId) -> StoreResult<()> {
        keys::remove(&self.0.writes, id).await
    }

    async fn was_revoked(&self, hash: KeyHash) -> StoreResult<bool> {
        keys::was_revoked(&self.0.lookups, hash).await
    }

    async fn sites(&self) -> StoreResult<Vec<DomainSettings>> {
        sites::get_all(&self.0.polls).await
    }

    async fn put_site(&self, site: &DomainSettings) -> StoreResult<()> {
        sites::put(&self.0.writes, site).await
    }

    async fn remove_site(&self, domain: &Domain) -> StoreResult<Write> {
        sites::remove(&self.0.writes, domain).await.map(Write::applied_if)
    }
}
