//! Prints the results of runs that alternate with a baseline.

use std::time::Duration;

use super::{
    figures::{Target, spread},
    wrk::Traffic,
};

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

    pub fn percent_stolen(&self) -> f64 {
        100.0 * self.traffic.stolen.div_duration_f64(self.traffic.elapsed)
    }

    pub fn per_second(&self) -> f64 {
        self.traffic.requests as f64 / self.traffic.elapsed.as_secs_f64()
    }
}

/// The ratio is the median of the pairs' ratios, so that a drift of the machine cancels out.
pub fn compare(name: &str, pairs: &[Pair], figure: fn(&Run) -> f64, target: Target) {
    compare_figures(name, pairs.iter().map(|p| (figure(&p.hopwell), figure(&p.peer))), target);
}

/// The second figure of each pair is the baseline's.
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

/// Prints a row for a figure that has no baseline.
pub fn judge(name: &str, figure: f64, decimals: usize, target: Target) {
    println!("| {name} | {figure:.decimals$} | | | {} |", target.verdict(figure));
}
