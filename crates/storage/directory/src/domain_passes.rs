use async_trait::async_trait;
use hopwell_core::{
    Domain, TokenHash,
    ports::{DomainPasses, StoreResult, Write},
};
use jiff::Timestamp;

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

#[async_trait]
impl DomainPasses for SqlDirectory {
    async fn add_domain_pass(
        &self,
        token: TokenHash,
        session: TokenHash,
        domain: &Domain,
        expires_at: Timestamp,
        max: usize,
    ) -> StoreResult<Write> {
        // PostgreSQL's lock keeps a sign-out from coming between this check and the insert.
        let exists = guard("SELECT 1 FROM sessions WHERE hash = $1", &[&session])
            .on_postgres("SELECT 1 FROM sessions WHERE hash = $1 FOR UPDATE");
        let make_room =
            "DELETE FROM domain_passes WHERE session = $1 AND domain = $2 AND hash NOT IN (
            SELECT hash FROM domain_passes WHERE session = $1 AND domain = $2
            ORDER BY redeem_by DESC LIMIT $3)";
        let add = "INSERT INTO domain_passes VALUES ($1, $2, $3, $4, FALSE)";
        let steps = [
            exists,
            sql(make_room, &[&session, domain, &max.saturating_sub(1)]),
            sql(add, &[&token, &session, domain, &expires_at]),
        ];
        self.write_if(None, steps).await
    }

    async fn redeem_domain_pass(
        &self,
        token: TokenHash,
        cookie: TokenHash,
        domain: &Domain,
        now: Timestamp,
    ) -> StoreResult<Write> {
        let redeem = "UPDATE domain_passes SET hash = $2, redeemed = TRUE
                      WHERE hash = $1 AND domain = $3 AND redeem_by > $4 AND NOT redeemed";
        self.write_if(None, [guard(redeem, &[&token, &cookie, domain, &now])]).await
    }

    async fn session_of_domain_pass(
        &self,
        cookie: TokenHash,
        domain: &Domain,
    ) -> StoreResult<Option<TokenHash>> {
        let query =
            "SELECT session FROM domain_passes WHERE hash = $1 AND domain = $2 AND redeemed";
        self.first(Lane::Lookup, sql(query, &[&cookie, domain]), Row::take).await
    }
}
