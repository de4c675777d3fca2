//! What takes a [`Transaction`] here needs the lock on the accounts.

use crate::pool::{Columns, Pool, Row, Transaction, all, clamped, damaged};
use hopwell_core::{Offence, Strike, UserId, ports::StoreResult};
use jiff::Timestamp;

use crate::columns::Values;

pub(super) async fn add(
    db: &Transaction,
    user: UserId,
    strike: &Strike,
    most: usize,
) -> StoreResult<()> {
    let put = r#"INSERT INTO strikes SELECT id, $2, $3, $4 FROM users WHERE id = $1
                 ON CONFLICT ("user", offence, subject) DO UPDATE SET at = $4, turn = excluded.turn"#;
    let trim = r#"DELETE FROM strikes WHERE "user" = $1 AND offence = $2 AND subject IN (
                      SELECT subject FROM strikes WHERE "user" = $1 AND offence = $2
                      ORDER BY at DESC, turn DESC OFFSET $3)"#;
    let (user, offence, at) = (user.to_bytes(), strike.offence.name(), strike.at.as_microsecond());
    db.execute(put, &[&user, &offence, &storable(&strike.subject), &at]).await?;
    db.execute(trim, &[&user, &offence, &clamped(most)]).await.map(drop)
}

pub(super) async fn of(
    pool: &Pool,
    user: UserId,
    since: Timestamp,
) -> StoreResult<Vec<(UserId, Strike)>> {
    let sql = r#"SELECT "user", offence, subject, at FROM strikes WHERE "user" = $1 AND at > $2
                 ORDER BY at DESC, turn DESC"#;
    all(pool.query(sql, &[&user.to_bytes(), &since.as_microsecond()]).await?, strike)
}

pub(super) async fn of_all(pool: &Pool, since: Timestamp) -> StoreResult<Vec<(UserId, Strike)>> {
    let sql = r#"SELECT "user", offence, subject, at FROM strikes WHERE at > $1
                 ORDER BY at DESC, turn DESC"#;
    all(pool.query(sql, &[&since.as_microsecond()]).await?, strike)
}

pub(super) async fn remove(
    db: &Transaction,
    user: UserId,
    subject: Option<&str>,
) -> StoreResult<()> {
    let sql = r#"DELETE FROM strikes WHERE "user" = $1 AND subject = coalesce($2, subject)"#;
    db.execute(sql, &[&user.to_bytes(), &subject.map(storable)]).await.map(drop)
}

/// A subject is the one text here that no parser has cleared of NUL, which `text` cannot hold.
fn storable(subject: &str) -> String {
    subject.replace('\0', "\u{FFFD}")
}

fn strike(row: &Row) -> StoreResult<(UserId, Strike)> {
    let name: &str = row.at(1)?;
    let offence = Offence::ALL.into_iter().find(|offence| offence.name() == name);
    let offence = offence.ok_or_else(|| damaged("a strike has an unknown offence"))?;
    let strike = Strike { offence, subject: row.at(2)?, at: row.time(3)? };
    Ok((UserId::from_bytes(row.bytes(0)?), strike))
}
