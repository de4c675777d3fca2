//! An import's outcome on the wire.

use hopwell_core::{LinkKey, PublicUrl};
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
    /// How the file's headings were understood.
    columns: Vec<Column>,
    /// The first links, as they were read.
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
}

impl ImportJson {
    pub fn new(outcome: ImportOutcome, dry_run: bool, public_url: &PublicUrl) -> Self {
        let ImportOutcome { created, unchanged, failed, problems, columns, samples, notes } =
            outcome;
        let sample = |Sample { row, link }| SampleJson {
            row,
            short_url: (link.code)
                .map(|code| public_url.short_url(&LinkKey { domain: link.domain, code })),
            long_url: link.settings.destination.as_str().to_owned(),
            title: link.settings.title.map(|title| title.as_str().to_owned()),
            clicks: link.clicks,
            created_at: link.created_at,
        };
        Self {
            dry_run,
            created,
            unchanged,
            failed,
            problems: problems
                .into_iter()
                .map(|(row, detail)| RowProblem { row, detail })
                .collect(),
            columns: columns
                .into_iter()
                .map(|(heading, field)| Column { heading, field })
                .collect(),
            samples: samples.into_iter().map(sample).collect(),
            notes,
        }
    }
}
