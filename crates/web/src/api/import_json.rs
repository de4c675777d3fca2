//! An import's result as JSON.

use hopwell_core::PublicUrl;
use hopwell_service::links::{ImportOutcome, Sample};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = ImportResult)]
pub(super) struct ImportJson {
    dry_run: bool,
    /// Links that are new.
    created: u64,
    /// Links that were here already.
    unchanged: u64,
    /// Rows.
    failed: u64,
    /// The first 10,000.
    problems: Vec<RowProblem>,
    /// The first 10,000 remarks on rows that did not fail, such as a feature that is not kept.
    warnings: Vec<RowProblem>,
    /// Whether codes answer in any letter case. `null` if the file says so for each.
    #[schema(required)]
    ignore_case: Option<bool>,
    /// How the file's headings were understood.
    columns: Vec<Column>,
    /// The first links that did not fail, as they were read.
    samples: Vec<SampleJson>,
    /// For a person: what went as it should, and may still surprise.
    notes: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct RowProblem {
    /// As a spreadsheet numbers it. In JSON, the item's place from 1.
    row: u64,
    detail: String,
}

#[derive(Serialize, ToSchema)]
struct Column {
    heading: String,
    /// `null` for a column that is left out.
    #[schema(required)]
    field: Option<&'static str>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ImportSample)]
struct SampleJson {
    row: u64,
    /// `null` for a link that gets a new code.
    #[schema(required)]
    short_url: Option<String>,
    long_url: String,
    #[schema(required)]
    title: Option<String>,
    clicks: u64,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    created_at: Option<Timestamp>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    starts_at: Option<Timestamp>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    /// As a link's.
    status: &'static str,
}

impl ImportJson {
    pub fn new(outcome: ImportOutcome, dry_run: bool, public_url: &PublicUrl) -> Self {
        let rows = |remarks: Vec<_>| {
            remarks.into_iter().map(|(row, detail)| RowProblem { row, detail }).collect()
        };
        let columns = outcome.columns.into_iter().map(|(heading, field)| Column { heading, field });
        let samples = outcome.samples.into_iter().map(|one| SampleJson::new(one, public_url));
        Self {
            dry_run,
            created: outcome.created,
            unchanged: outcome.unchanged,
            failed: outcome.failed,
            problems: rows(outcome.problems),
            warnings: rows(outcome.warnings),
            ignore_case: outcome.ignores_case,
            columns: columns.collect(),
            samples: samples.collect(),
            notes: outcome.notes,
        }
    }
}

impl SampleJson {
    fn new(Sample { row, link, status, gets_new_code }: Sample, public_url: &PublicUrl) -> Self {
        // A row without a creation date gets the time of the import, which is not shown.
        let is_from_file = |&time: &Timestamp| link.import.is_none_or(|import| import.at != time);
        Self {
            row,
            short_url: (!gets_new_code).then(|| public_url.short_url(&link.key)),
            long_url: link.settings.destination.as_str().to_owned(),
            title: link.settings.title.as_ref().map(|title| title.as_str().to_owned()),
            clicks: link.import.map_or(0, |import| import.clicks),
            created_at: Some(link.created_at).filter(is_from_file),
            starts_at: link.settings.campaign.starts_at,
            expires_at: link.settings.expires_at,
            status: status.name(),
        }
    }
}
