//! Development tasks, run as `cargo xtask`.

mod accuracy;
mod audience;
mod bench;
mod dist;
mod drill;
mod engines;
mod hopwell;
mod process;
mod sample;
mod test_all;
mod visitor;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Measure the classifier of user agents, and check places, on public test data
    Accuracy(accuracy::Options),
    /// Compare a release build with nginx, and time its reports. Needs Linux, two cores, nginx and wrk
    Bench(bench::Options),
    /// Make a tarball, a .deb, a static binary and an OCI image, and try each out. Needs Debian
    Dist(dist::Options),
    /// Break something under load, behind nginx and on real engines, and check every answer
    Drill(drill::Options),
    /// Start or stop real servers for the back ends' tests. Needs Linux; installs from Debian
    #[command(subcommand)]
    Engines(engines::Action),
    /// Fill a new data directory with sample links and clicks
    Sample(sample::Options),
    /// Run every test, starting each engine that has no TEST_ variable and stopping it afterwards
    TestAll(test_all::Options),
}

// A drill's load goes on in the worker while its main task waits for a server.
#[tokio::main(worker_threads = 1)]
async fn main() -> anyhow::Result<()> {
    rlimit::increase_nofile_limit(20_000)?;
    match Task::parse() {
        Task::Accuracy(options) => accuracy::run(options),
        Task::Bench(options) => bench::run(options).await,
        Task::Dist(options) => dist::run(options).await,
        Task::Drill(options) => drill::run(options).await,
        Task::Engines(action) => engines::run(action),
        Task::Sample(options) => sample::run(options).await,
        Task::TestAll(options) => test_all::run(options),
    }
}
