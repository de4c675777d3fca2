mod forms;
mod keys;
mod logins;
mod moderation;
mod reports;
mod sites;
mod teamwork;
mod users;
mod visitor_keys;

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::{
    ApiKey, Domain, DomainSettings, Email, KeyHash, KeyId, Role, User, UserId,
    ports::{Directory, Issuance, Retirement, StoreResult, VisitorKey, Write},
};
use rusqlite::params;

use crate::{columns::Statements, database::Database};

pub(crate) struct SqliteDirectory(pub Arc<Database>);

#[async_trait]
impl Directory for SqliteDirectory {
    async fn secret(&self, name: &str, candidate: [u8; 16]) -> StoreResult<[u8; 16]> {
        let select = "SELECT value FROM secrets WHERE name = ?";
        let (wanted, name) = (name.to_owned(), name.to_owned());
        // Looking first lets a server start, and redirect, while writes are failing.
        let stored = self.0.lookups.read(move |db| db.first(select, [wanted], |row| row.get(0)));
        if let Some(secret) = stored.await? {
            return Ok(secret);
        }
        let adopt = self.0.write(move |db| {
            db.run("INSERT OR IGNORE INTO secrets VALUES (?, ?)", params![name, candidate])?;
            db.query_one(select, [name], |row| row.get(0))
        });
        adopt.await
    }

    async fn visitor_keys(&self, candidates: Vec<VisitorKey>) -> StoreResult<Vec<VisitorKey>> {
        visitor_keys::keep_only(&self.0, candidates).await
    }

    async fn issuance(&self) -> StoreResult<Option<Issuance>> {
        let sql = "SELECT floor, shortest_length FROM issuance";
        let found = self.0.lookups.read(|db| db.first(sql, [], |row| row.try_into())).await?;
        Ok(found.map(|(floor, shortest_length)| Issuance { floor, shortest_length }))
    }

    async fn record_issuance(&self, first: u64, issuance: Issuance) -> StoreResult<Write> {
        let sql = "INSERT INTO issuance VALUES (1, ?1, ?2) ON CONFLICT DO UPDATE
                   SET floor = ?1, shortest_length = min(shortest_length, ?2) WHERE floor <= ?3";
        let values = (issuance.floor, issuance.shortest_length, first);
        self.0.write(move |db| Ok(Write::applied_if(db.run(sql, values)? == 1))).await
    }

    async fn add_first_user(&self, user: &User, key: &ApiKey) -> StoreResult<Write> {
        let (user, key) = (user.clone(), key.clone());
        let add = self.0.write(move |db| {
            let is_first = !users::any(db)? && users::add(db, &user)? == Write::Applied;
            if is_first { keys::put(db, &key) } else { Ok(Write::Conflict) }
        });
        add.await
    }

    async fn add_user(&self, user: &User) -> StoreResult<Write> {
        let user = user.clone();
        self.0.write(move |db| users::add(db, &user)).await
    }

    async fn user(&self, id: UserId) -> StoreResult<Option<User>> {
        self.0.lookups.read(move |db| users::get(db, id)).await
    }

    async fn users(&self) -> StoreResult<Vec<User>> {
        self.0.queries.read(users::all).await
    }

    async fn set_email(&self, id: UserId, email: &Email) -> StoreResult<Write> {
        let email = email.clone();
        self.0.write(move |db| users::set_email(db, id, &email)).await
    }

    async fn set_role(&self, id: UserId, role: Role) -> StoreResult<Write> {
        self.0.write(move |db| users::set_role(db, id, role)).await
    }

    async fn retire_user(&self, id: UserId) -> StoreResult<Retirement> {
        self.0.write(move |db| users::retire(db, id)).await
    }

    async fn remove_user(&self, id: UserId) -> StoreResult<()> {
        self.0.write(move |db| users::remove(db, id)).await
    }

    async fn put_key(&self, key: &ApiKey) -> StoreResult<Write> {
        let key = key.clone();
        self.0.write(move |db| keys::put(db, &key)).await
    }

    async fn key(&self, id: KeyId) -> StoreResult<Option<ApiKey>> {
        self.0.lookups.read(move |db| keys::get(db, id)).await
    }

    async fn key_with_hash(&self, hash: KeyHash) -> StoreResult<Option<(ApiKey, User)>> {
        let find = self.0.lookups.read(move |db| {
            let Some(key) = keys::with_hash(db, hash)? else { return Ok(None) };
            Ok(users::get(db, key.user)?.map(|user| (key, user)))
        });
        find.await
    }

    async fn keys(&self, user: Option<UserId>) -> StoreResult<Vec<ApiKey>> {
        self.0.queries.read(move |db| keys::of(db, user)).await
    }

    async fn remove_key(&self, id: KeyId) -> StoreResult<()> {
        self.0.write(move |db| keys::remove(db, id)).await
    }

    async fn was_revoked(&self, hash: KeyHash) -> StoreResult<bool> {
        self.0.lookups.read(move |db| keys::was_revoked(db, hash)).await
    }

    async fn sites(&self) -> StoreResult<Vec<DomainSettings>> {
        self.0.queries.read(sites::all).await
    }

    async fn put_site(&self, site: &DomainSettings) -> StoreResult<()> {
        let site = site.clone();
        self.0.write(move |db| sites::put(db, &site)).await
    }

    async fn remove_site(&self, domain: &Domain) -> StoreResult<Write> {
        let domain = domain.clone();
        self.0.write(move |db| sites::remove(db, &domain).map(Write::applied_if)).await
    }
}
