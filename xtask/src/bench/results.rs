//! The figures of runs that take turns with a peer.

use std::time::Duration;

use super::{
    figures::{Target, spread},
    wrk::Traffic,
};

pub struct Results {
    pub redirects: Vec<Pair>,
    /// nginx's redirects against Hopwell's creates.
    pub creates: Vec<Pair>,
    pub idle_bytes: u64,
    pub peak_bytes: u64,
}

pub struct Pair {
    pub peer: Run,
    pub hopwell: Run,
}

pub struct Run {
    pub traffic: Traffic,
    pub cpu: Duration,
}

impl Run {
    pub fn cpu_microseconds(&self) -> f64 {
        self.cpu.as_secs_f64() * 1e6 / self.traffic.requests as f64
    }

    pub fn p99_milliseconds(&self) -> f64 {
        self.traffic.p99.as_secs_f64() * 1e3
    }

    fn percent_stolen(&self) -> f64 {
        100.0 * self.traffic.stolen.div_duration_f64(self.traffic.elapsed)
    }

    pub fn per_second(&self) -> f64 {
        self.traffic.requests as f64 / self.traffic.elapsed.as_secs_f64()
    }
}

impl Results {
    pub fn print(&self) {
        use Target::{AtLeast, AtMost};
        println!("| | Hopwell | nginx | Ratio (range) | Target |\n|---|---|---|---|---|");
        compare("CPU per redirect, µs", &self.redirects, Run::cpu_microseconds, AtMost(1.25));
        compare("Redirect p99, ms", &self.redirects, Run::p99_milliseconds, AtMost(1.5));
        compare("Redirects a second", &self.redirects, Run::per_second, Target::None);
        let creates = "Durable creates a second, to nginx's redirects";
        compare(creates, &self.creates, Run::per_second, AtLeast(0.1));
        for (name, bytes, limit) in
            [("idle", self.idle_bytes, 25.0), ("peak", self.peak_bytes, 100.0)]
        {
            let megabytes = bytes as f64 / 1e6;
            let verdict = AtMost(limit).verdict(megabytes);
            println!("| Resident memory, {name}, MB | {megabytes:.0} | | | {verdict} |");
        }
        let runs = self.redirects.iter().flat_map(|pair| [&pair.peer, &pair.hopwell]);
        let [_, median, most] = spread(runs.map(Run::percent_stolen));
        println!(
            "\nA hypervisor took {median:.1}% of the median run of redirects, and {most:.1}% at most.\n"
        );
    }
}

/// The ratio is the median of the pairs' ratios, so that a drift of the machine cancels out.
pub fn compare(name: &str, pairs: &[Pair], figure: fn(&Run) -> f64, target: Target) {
    compare_figures(name, pairs.iter().map(|p| (figure(&p.hopwell), figure(&p.peer))), target);
}

/// Each pair has the peer's figure second.
pub fn compare_figures(
    name: &str,
    pairs: impl Iterator<Item = (f64, f64)> + Clone,
    target: Target,
) {
    let [_, hopwell, _] = spread(pairs.clone().map(|(hopwell, _)| hopwell));
    let [_, peer, _] = spread(pairs.clone().map(|(_, peer)| peer));
    let [low, ratio, high] = spread(pairs.map(|(hopwell, peer)| hopwell / peer));
    let places = if peer < 100.0 { 2 } else { 0 };
    println!(
        "| {name} | {hopwell:.places$} | {peer:.places$} | {ratio:.2} ({low:.2} to {high:.2}) | {} |",
        target.verdict(ratio)
    );
}
