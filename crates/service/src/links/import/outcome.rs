//! What an import did, or in a dry run would do.

use std::{collections::BTreeSet, fmt::Display};

use hopwell_core::{Arrival, Domain, PublicUrl};

/// Further bad rows are only counted.
pub const MOST_PROBLEMS: usize = 10_000;
const SAMPLES: usize = 5;
const NAMED_HOSTS: usize = 5;

#[derive(Debug, Default)]
pub struct ImportOutcome {
    /// These two count links, of which a row can have several.
    pub created: u64,
    pub unchanged: u64,
    /// Rows.
    pub failed: u64,
    /// Each with its row's number, in order.
    pub problems: Vec<(u64, String)>,
    /// Each heading, and the field that it was read as.
    pub columns: Vec<(String, Option<&'static str>)>,
    pub samples: Vec<Sample>,
    /// What went as it should, and may still surprise.
    pub notes: Vec<String>,
}

/// One of the first links, as it was read, and on the domain that it goes to.
#[derive(Debug)]
pub struct Sample {
    pub row: u64,
    pub link: Arrival,
}

impl ImportOutcome {
    pub(super) fn add_problems(&mut self, mut problems: Vec<(u64, String)>) {
        problems.sort_by_key(|&(row, _)| row);
        self.failed += problems.chunk_by(|a, b| a.0 == b.0).count() as u64;
        problems.truncate(MOST_PROBLEMS - self.problems.len());
        self.problems.append(&mut problems);
    }
}

#[derive(Default)]
pub(super) struct Remarks {
    pub without_code: u64,
    pub paused: u64,
    pub without_password: u64,
    pub restricted: u64,
    pub retired: u64,
    pub expired: u64,
    pub samples: Vec<Sample>,
    foreign_hosts: BTreeSet<Domain>,
}

impl Remarks {
    pub fn sample(&mut self, row: u64, link: &Arrival) {
        if self.samples.len() < SAMPLES {
            self.samples.push(Sample { row, link: link.clone() });
        }
    }

    pub fn came_from(&mut self, host: Domain) {
        if self.foreign_hosts.len() < NAMED_HOSTS {
            self.foreign_hosts.insert(host);
        }
    }

    pub fn in_words(&self, public_url: &PublicUrl) -> Vec<String> {
        let hosts = self.foreign_hosts.iter().filter(|host| !public_url.has_host(host.as_stored()));
        let hosts = hosts.map(Domain::readable).collect::<Vec<_>>().join(", ");
        let moved = (!hosts.is_empty()).then(|| {
            format!(
                "Links from {hosts} go to {public_url}/. To keep a host of your own, add it as a \
                 domain before you import."
            )
        });
        let counted =
            |count: u64, what: &dyn Display| (count > 0).then(|| format!("{what}: {count}."));
        let counts = [
            counted(self.without_code, &"Links that have no code, and get a new one"),
            counted(self.paused, &"Links that arrive paused, as they were off"),
            counted(
                self.without_password,
                &"Links that arrive paused, and stay shut until their password is set anew or removed",
            ),
            counted(self.restricted, &"Links that stay blocked, in quarantine or reported"),
            counted(self.retired, &"Codes of deleted links, which stay taken"),
            counted(self.expired, &"Links that have expired already"),
        ];
        [moved].into_iter().chain(counts).flatten().collect()
    }
}
