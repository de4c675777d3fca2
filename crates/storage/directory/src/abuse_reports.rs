use async_trait::async_trait;
use hopwell_core::{
    AbuseReport, AbuseReportId, LinkKey,
    ports::{AbuseReports, Job, ReportLimits, StoreResult, Write},
};

use crate::{
    ABOVE_ALL_IDS, Lane, Row, SqlDirectory,
    driver::{guard, sql},
};

const SELECT: &str =
    "SELECT id, domain, code, long_url, owner, reason, reporter, created_at FROM reports";

#[async_trait]
impl AbuseReports for SqlDirectory {
    async fn add_report(
        &self,
        report: &AbuseReport,
        limits: ReportLimits,
        jobs: &[Job],
    ) -> StoreResult<Write> {
        let AbuseReport { id, link, destination, author, reason, reporter, created_at } = report;
        let LinkKey { domain, code } = link;
        let ReportLimits { per_reporter, per_link, in_all } = &limits;
        let has_room = "SELECT 1
            WHERE (SELECT count(*) FROM reports WHERE domain = $1 AND code = $2 AND reporter = $3) < $4
              AND (SELECT count(*) FROM reports WHERE domain = $1 AND code = $2) < $5
              AND (SELECT count(*) FROM reports) < $6";
        let add =
            "INSERT INTO reports VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING";
        let steps = [
            guard(has_room, &[domain, code, reporter, per_reporter, per_link, in_all]),
            guard(add, &[id, domain, code, destination, author, reason, reporter, created_at]),
        ];
        self.write_if(Some("reports"), [steps.into(), crate::jobs::put(jobs)].concat()).await
    }

    async fn reports(
        &self,
        below: Option<AbuseReportId>,
        limit: usize,
    ) -> StoreResult<Vec<AbuseReport>> {
        let below = below.map_or(ABOVE_ALL_IDS, AbuseReportId::to_bytes);
        let query = format!("{SELECT} WHERE id < $1 ORDER BY id DESC LIMIT $2");
        self.all(Lane::Bulk, sql(query, &[&below, &limit]), report).await
    }

    async fn reports_of(&self, link: &LinkKey) -> StoreResult<Vec<AbuseReport>> {
        let query = format!("{SELECT} WHERE domain = $1 AND code = $2 ORDER BY id DESC");
        self.all(Lane::Bulk, sql(query, &[&link.domain, &link.code]), report).await
    }

    async fn reported_links(&self, limit: usize) -> StoreResult<Vec<LinkKey>> {
        let select = |oldest| {
            format!(
                "SELECT domain, code FROM reports GROUP BY domain, code
                 ORDER BY count(DISTINCT reporter) DESC, {oldest} LIMIT $1"
            )
        };
        // PostgreSQL has no `min` for bytes before version 18.
        let query = sql(select("min(id)"), &[&limit])
            .on_postgres(select(r#"min(encode(id, 'hex') COLLATE "C")"#));
        self.all(Lane::Bulk, query, Row::take_link_key).await
    }

    async fn count_reported_links(&self, max: usize) -> StoreResult<usize> {
        let query =
            "SELECT count(*) FROM (SELECT DISTINCT domain, code FROM reports LIMIT $1) AS it";
        self.one(Lane::Lookup, sql(query, &[&max]), Row::take).await
    }

    async fn remove_report(&self, id: AbuseReportId) -> StoreResult<Option<LinkKey>> {
        let remove = sql("DELETE FROM reports WHERE id = $1 RETURNING domain, code", &[&id]);
        Ok(self.write_and_read(None, [remove], Row::take_link_key).await?.pop())
    }

    async fn remove_reports_of(&self, link: &LinkKey) -> StoreResult<()> {
        let remove = "DELETE FROM reports WHERE domain = $1 AND code = $2";
        self.write(None, [sql(remove, &[&link.domain, &link.code])]).await
    }
}

fn report(row: &mut Row) -> StoreResult<AbuseReport> {
    Ok(AbuseReport {
        id: row.take()?,
        link: row.take_link_key()?,
        destination: row.take()?,
        author: row.take()?,
        reason: row.take()?,
        reporter: row.take()?,
        created_at: row.take()?,
    })
}
