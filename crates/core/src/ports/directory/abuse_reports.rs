use async_trait::async_trait;

use crate::{
    AbuseReport, AbuseReportId, LinkKey,
    ports::{Job, StoreResult, Write},
};

#[async_trait]
pub trait AbuseReports: Send + Sync {
    /// Conflicts if the report would exceed a limit.
    /// The jobs are queued if and only if the report is stored.
    async fn add_report(
        &self,
        report: &AbuseReport,
        limits: ReportLimits,
        jobs: &[Job],
    ) -> StoreResult<Write>;

    /// Returns the reports whose ids are below the cursor, newest first.
    async fn reports(
        &self,
        below: Option<AbuseReportId>,
        limit: usize,
    ) -> StoreResult<Vec<AbuseReport>>;

    /// Returns a link's reports, newest first.
    async fn reports_of(&self, link: &LinkKey) -> StoreResult<Vec<AbuseReport>>;

    /// Returns the links with the most reporters first, and among equals the longest waiting.
    async fn reported_links(&self, limit: usize) -> StoreResult<Vec<LinkKey>>;

    /// Counts the links that have reports, up to `max`.
    async fn count_reported_links(&self, max: usize) -> StoreResult<usize>;

    /// Returns the link that the report was about, or `None` if there was no such report.
    async fn remove_report(&self, id: AbuseReportId) -> StoreResult<Option<LinkKey>>;

    async fn remove_reports_of(&self, link: &LinkKey) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy)]
pub struct ReportLimits {
    pub per_reporter: usize,
    pub per_link: usize,
    pub in_all: usize,
}
