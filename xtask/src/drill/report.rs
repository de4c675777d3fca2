//! The outcomes of the requests in each phase.

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::traffic::{Kind, Sample};

pub const VISITS: &[Kind] = &[Kind::HotVisit, Kind::Visit];
pub const WRITES: &[Kind] = &[Kind::Create, Kind::Alias, Kind::Edit];
pub const ALL: &[Kind] = &[Kind::HotVisit, Kind::Visit, Kind::Create, Kind::Alias, Kind::Edit];

pub struct Report {
    phases: Vec<Phase>,
    is_quick: bool,
    logs: String,
}

pub struct Phase {
    name: &'static str,
    time: Range<Instant>,
    store_reads: u64,
    samples: Vec<Sample>,
}

impl Report {
    pub fn of(
        phases: impl Iterator<Item = Phase>,
        samples: &[Sample],
        is_quick: bool,
        logs: String,
    ) -> Self {
        let fill = |phase: Phase| {
            let own = samples.iter().filter(|sample| phase.time.contains(&sample.due_at));
            Phase { samples: own.copied().collect(), ..phase }
        };
        Self { phases: phases.map(fill).collect(), is_quick, logs }
    }

    pub fn print(&self) {
        println!(
            "| Phase | s | Visits | Failed | p99, ms | Writes | Failed | Store reads a second |"
        );
        println!("|---|---|---|---|---|---|---|---|");
        for phase in &self.phases {
            let seconds = (phase.time.end - phase.time.start).as_secs_f64();
            let [visits, writes] = [VISITS, WRITES].map(|kinds| {
                let failures = phase.failures(kinds).into_iter();
                let failures = failures.map(|(status, count)| format!("{count} ({status})"));
                let failures = failures.reduce(|all, more| format!("{all}, {more}"));
                format!("{} | {}", phase.of(kinds).count(), failures.unwrap_or("0".into()))
            });
            let (p99, reads) =
                (phase.p99().as_secs_f64() * 1e3, phase.store_reads as f64 / seconds);
            let name = phase.name;
            println!("| {name} | {seconds:.0} | {visits} | {p99:.1} | {writes} | {reads:.0} |");
        }
        println!();
    }

    pub fn none_fail(&self, kinds: &[Kind], phases: &[&str]) -> Result<()> {
        for phase in self.named(phases)? {
            ensure!(phase.of(kinds).count() > 0, "`{}` had no such requests", phase.name);
            let failures = phase.failures(kinds);
            ensure!(failures.is_empty(), "`{}` had {failures:?}\n{}", phase.name, self.logs);
        }
        Ok(())
    }

    pub fn none_ever_fail(&self, kinds: &[Kind]) -> Result<()> {
        self.none_fail(kinds, &self.phases.iter().map(|phase| phase.name).collect::<Vec<_>>())
    }

    /// Checks that some requests fail, and only with 503.
    pub fn some_are_refused(&self, kinds: &[Kind], phase: &str) -> Result<()> {
        let failures = self.named(&[phase])?[0].failures(kinds);
        ensure!(failures.keys().eq(&[503]), "`{phase}` had {failures:?}\n{}", self.logs);
        Ok(())
    }

    pub fn p99_is_under(&self, limit: Duration, phases: &[&str]) -> Result<()> {
        for phase in self.named(phases)? {
            ensure!(self.is_quick || phase.p99() < limit, "`{}` is too slow", phase.name);
        }
        Ok(())
    }

    fn named(&self, names: &[&str]) -> Result<Vec<&Phase>> {
        let find = |name: &&str| self.phases.iter().find(|phase| phase.name == *name);
        names.iter().map(|name| find(name).with_context(|| format!("no `{name}`"))).collect()
    }
}

impl Phase {
    pub fn new(name: &'static str, time: Range<Instant>, store_reads: u64) -> Self {
        Self { name, time, store_reads, samples: Vec::new() }
    }

    fn of(&self, kinds: &[Kind]) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(|sample| kinds.contains(&sample.kind))
    }

    /// Counts the failures by status.
    fn failures(&self, kinds: &[Kind]) -> BTreeMap<u16, usize> {
        let mut failures = BTreeMap::new();
        for sample in self.of(kinds).filter(|sample| !(200..400).contains(&sample.status)) {
            *failures.entry(sample.status).or_default() += 1;
        }
        failures
    }

    fn p99(&self) -> Duration {
        let mut times: Vec<_> = self.of(VISITS).map(|sample| sample.took).collect();
        times.sort_unstable();
        times.get(times.len() * 99 / 100).copied().unwrap_or_default()
    }
}
