use crate::pool::{Columns, Params, Pool, Row, all, clamped};
use hopwell_core::{
    AbuseReport, Destination, Label, LinkKey, ReportId, UserId,
    ports::{ReportLimits, StoreResult, Write},
};

use super::commit;
use crate::columns::Values;

macro_rules! select_reports {
    ($rest:literal) => {
        concat!(
            "SELECT id, domain, code, long_url, owner, reason, reporter, created_at FROM reports ",
            $rest
        )
    };
}

pub(super) async fn add(
    pool: &Pool,
    report: &AbuseReport,
    limits: ReportLimits,
) -> StoreResult<Write> {
    let sql = "
        INSERT INTO reports SELECT $1, $2::text, $3::text, $4, $5, $6, $7::bigint, $8
        WHERE (SELECT count(*) FROM reports WHERE domain = $2 AND code = $3 AND reporter = $7) < $9
          AND (SELECT count(*) FROM reports WHERE domain = $2 AND code = $3) < $10
          AND (SELECT count(*) FROM reports) < $11
        ON CONFLICT DO NOTHING";
    let params: Params = &[
        &report.id.to_bytes(),
        &report.link.domain.as_stored(),
        &report.link.code.as_str(),
        &report.destination.as_str(),
        &report.owner.map(UserId::to_bytes),
        &report.reason.as_str(),
        &i64::from(report.reporter),
        &report.created_at.as_microsecond(),
        &clamped(limits.per_reporter),
        &clamped(limits.per_link),
        &clamped(limits.in_all),
    ];
    let db = pool.begin().await?;
    db.lock("reports").await?;
    commit(Write::applied_if(db.execute(sql, params).await? == 1), db).await
}

pub(super) async fn below(
    pool: &Pool,
    id: [u8; 16],
    limit: usize,
) -> StoreResult<Vec<AbuseReport>> {
    let sql = select_reports!("WHERE id < $1 ORDER BY id DESC LIMIT $2");
    all(pool.query(sql, &[&id, &clamped(limit)]).await?, report)
}

pub(super) async fn of(pool: &Pool, link: &LinkKey) -> StoreResult<Vec<AbuseReport>> {
    let sql = select_reports!("WHERE domain = $1 AND code = $2 ORDER BY id DESC");
    all(pool.query(sql, &[&link.domain.as_stored(), &link.code.as_str()]).await?, report)
}

pub(super) async fn links(pool: &Pool, limit: usize) -> StoreResult<Vec<LinkKey>> {
    // Bytes have no `min` before PostgreSQL 18.
    let sql = r#"SELECT domain, code FROM reports GROUP BY domain, code
                 ORDER BY count(DISTINCT reporter) DESC, min(encode(id, 'hex') COLLATE "C") LIMIT $1"#;
    all(pool.query(sql, &[&clamped(limit)]).await?, |row| row.link_key(0))
}

pub(super) async fn remove(pool: &Pool, id: ReportId) -> StoreResult<Option<LinkKey>> {
    let sql = "DELETE FROM reports WHERE id = $1 RETURNING domain, code";
    pool.query_opt(sql, &[&id.to_bytes()]).await?.map(|row| row.link_key(0)).transpose()
}

pub(super) async fn remove_all_of(pool: &Pool, link: &LinkKey) -> StoreResult<()> {
    let sql = "DELETE FROM reports WHERE domain = $1 AND code = $2";
    pool.execute(sql, &[&link.domain.as_stored(), &link.code.as_str()]).await.map(drop)
}

fn report(row: &Row) -> StoreResult<AbuseReport> {
    Ok(AbuseReport {
        id: ReportId::from_bytes(row.bytes(0)?),
        link: row.link_key(1)?,
        destination: Destination::from_stored(row.at(3)?),
        owner: row.optional(4, Row::bytes)?.map(UserId::from_bytes),
        reason: Label::from_stored(row.at(5)?),
        reporter: row.number(6)?,
        created_at: row.time(7)?,
    })
}
