use hopwell_core::{
    AbuseReport, Destination, Label, LinkKey, ReportId, UserId,
    ports::{ReportLimits, Write},
};
use rusqlite::{Connection, Result, Row, params};

use crate::columns::{Statements, link_key, timestamp};

pub(super) fn add(db: &Connection, report: &AbuseReport, limits: ReportLimits) -> Result<Write> {
    let added = db.run(
        "INSERT OR IGNORE INTO reports SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
         WHERE (SELECT count(*) FROM reports WHERE domain = ?2 AND code = ?3 AND reporter = ?7) < ?9
           AND (SELECT count(*) FROM reports WHERE domain = ?2 AND code = ?3) < ?10
           AND (SELECT count(*) FROM reports) < ?11",
        params![
            report.id.to_bytes(),
            report.link.domain.as_stored(),
            report.link.code.as_str(),
            report.destination.as_str(),
            report.owner.map(UserId::to_bytes),
            report.reason.as_str(),
            report.reporter,
            report.created_at.as_microsecond(),
            limits.per_reporter,
            limits.per_link,
            limits.in_all,
        ],
    )?;
    Ok(Write::applied_if(added == 1))
}

pub(super) fn below(db: &Connection, id: [u8; 16], limit: usize) -> Result<Vec<AbuseReport>> {
    db.all("SELECT * FROM reports WHERE id < ? ORDER BY id DESC LIMIT ?", (id, limit), report)
}

pub(super) fn of(db: &Connection, link: &LinkKey) -> Result<Vec<AbuseReport>> {
    let sql = "SELECT * FROM reports INDEXED BY reports_by_link WHERE domain = ? AND code = ?
               ORDER BY id DESC";
    db.all(sql, [link.domain.as_stored(), link.code.as_str()], report)
}

pub(super) fn links(db: &Connection, limit: usize) -> Result<Vec<LinkKey>> {
    let sql = "SELECT domain, code FROM reports INDEXED BY reports_by_link GROUP BY domain, code
               ORDER BY count(DISTINCT reporter) DESC, min(id) LIMIT ?";
    db.all(sql, [limit], |row| link_key(row, 0))
}

pub(super) fn remove(db: &Connection, id: ReportId) -> Result<Option<LinkKey>> {
    let sql = "DELETE FROM reports WHERE id = ? RETURNING domain, code";
    db.first(sql, [id.to_bytes()], |row| link_key(row, 0))
}

pub(super) fn remove_all_of(db: &Connection, link: &LinkKey) -> Result<()> {
    let sql = "DELETE FROM reports WHERE domain = ? AND code = ?";
    db.run(sql, [link.domain.as_stored(), link.code.as_str()]).map(drop)
}

fn report(row: &Row) -> Result<AbuseReport> {
    Ok(AbuseReport {
        id: ReportId::from_bytes(row.get(0)?),
        link: link_key(row, 1)?,
        destination: Destination::from_stored(row.get(3)?),
        owner: row.get::<_, Option<_>>(4)?.map(UserId::from_bytes),
        reason: Label::from_stored(row.get(5)?),
        reporter: row.get(6)?,
        created_at: timestamp(row.get(7)?)?,
    })
}
