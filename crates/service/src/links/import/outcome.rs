//! What an import did, or in a dry run would do.

use hopwell_core::{Link, Status};
use jiff::Timestamp;

/// Further bad rows, and further warnings, are only counted.
pub const MAX_PROBLEMS: usize = 10_000;
const SAMPLES: usize = 5;

#[derive(Debug, Default)]
pub struct ImportOutcome {
    /// These two count links, of which a row can have several.
    pub created: u64,
    pub unchanged: u64,
    /// Rows.
    pub failed: u64,
    /// Each with its row's number, in order.
    pub problems: Vec<(u64, String)>,
    /// The same for rows that did not fail, but may surprise.
    pub warnings: Vec<(u64, String)>,
    pub(super) unnamed_warnings: u64,
    /// Each heading, and the field that it was read as.
    pub columns: Vec<(String, Option<&'static str>)>,
    /// `None` if the file says for each code whether it answers in any letter case.
    pub ignores_case: Option<bool>,
    pub samples: Vec<Sample>,
    /// What may surprise about the file as a whole.
    pub notes: Vec<String>,
}

/// One of the first links that did not fail, as it was read, and on the domain that it goes to.
#[derive(Debug)]
pub struct Sample {
    pub row: u64,
    pub link: Link,
    pub status: Status,
    pub gets_new_code: bool,
}

impl ImportOutcome {
    /// Takes those of one batch.
    pub(super) fn add(&mut self, mut problems: Vec<(u64, String)>, warnings: Vec<(u64, String)>) {
        problems.sort_by_key(|&(row, _)| row);
        self.failed += problems.chunk_by(|a, b| a.0 == b.0).count() as u64;
        append(&mut self.problems, problems);
        self.unnamed_warnings += append(&mut self.warnings, warnings);
    }

    pub(super) fn sample(&mut self, row: u64, link: &Link, gets_new_code: bool, now: Timestamp) {
        let place = self.samples.partition_point(|sample| sample.row <= row);
        if place < SAMPLES {
            let sample =
                Sample { row, link: link.clone(), status: link.status(now), gets_new_code };
            self.samples.insert(place, sample);
            self.samples.truncate(SAMPLES);
        }
    }
}

/// Says how many it had no room for.
fn append(all: &mut Vec<(u64, String)>, mut more: Vec<(u64, String)>) -> u64 {
    more.sort_by_key(|&(row, _)| row);
    let left_out = more.split_off(more.len().min(MAX_PROBLEMS - all.len()));
    all.append(&mut more);
    left_out.len() as u64
}
