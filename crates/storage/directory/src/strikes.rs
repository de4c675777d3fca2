use async_trait::async_trait;
use hopwell_core::{
    Strike, UserId,
    ports::{StoreResult, Strikes},
};
use jiff::Timestamp;

use crate::{
    ACCOUNTS, Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

const SELECT: &str = r#"SELECT "user", offence, subject, at FROM strikes"#;
/// `rowid` keeps the order of strikes that have the same time. PostgreSQL has it as a column.
const NEWEST_FIRST: &str = "ORDER BY at DESC, rowid DESC";

#[async_trait]
impl Strikes for SqlDirectory {
    async fn add_strike(&self, user: UserId, strike: &Strike, max: usize) -> StoreResult<()> {
        let (offence, subject, at) = (&strike.offence, &storable(&strike.subject), &strike.at);
        let same_offence = r#""user" = $1 AND offence = $2"#;
        let remove = format!("DELETE FROM strikes WHERE {same_offence} AND subject = $3");
        let trim = format!(
            "DELETE FROM strikes WHERE {same_offence} AND subject NOT IN (
                 SELECT subject FROM strikes WHERE {same_offence} {NEWEST_FIRST} LIMIT $3)"
        );
        let steps = [
            guard("SELECT 1 FROM users WHERE id = $1", &[&user]),
            sql(remove, &[&user, offence, subject]),
            sql("INSERT INTO strikes VALUES ($1, $2, $3, $4)", &[&user, offence, subject, at]),
            sql(trim, &[&user, offence, &max]),
        ];
        self.write(ACCOUNTS, steps).await
    }

    async fn strikes(
        &self,
        user: Option<UserId>,
        since: Timestamp,
    ) -> StoreResult<Vec<(UserId, Strike)>> {
        let select = |filter| format!("{SELECT} WHERE at > $1 {filter} {NEWEST_FIRST}");
        let (lane, query) = match user {
            Some(user) => (Lane::Lookup, sql(select(r#"AND "user" = $2"#), &[&since, &user])),
            None => (Lane::Bulk, sql(select(""), &[&since])),
        };
        self.all(lane, query, strike).await
    }

    async fn remove_strikes(&self, user: UserId, subject: Option<&str>) -> StoreResult<()> {
        let remove = r#"DELETE FROM strikes WHERE "user" = $1 AND subject = coalesce($2, subject)"#;
        self.write(ACCOUNTS, [sql(remove, &[&user, &subject.map(storable)])]).await
    }
}

/// PostgreSQL's text cannot hold NUL, and no parser has removed that from a subject.
fn storable(subject: &str) -> String {
    subject.replace('\0', "\u{FFFD}")
}

fn strike(row: &mut Row) -> StoreResult<(UserId, Strike)> {
    Ok((row.take()?, Strike { offence: row.take()?, subject: row.take()?, at: row.take()? }))
}
