//! Development tasks, run as `cargo xtask`.

mod bench;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Compare a release build with nginx. Needs Linux, two cores, nginx and wrk
    Bench(bench::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(options).await,
    }
}
