//! The loads that wrk cannot make, and a bare server to compare with.
//!
//! They are a program of their own, so that the benchmark can build them optimised. A slower
//! generator would leave the servers idle between packets, and add its own delays to theirs.

mod bare_server;
mod open_loop;
mod requests;
mod visits;

use std::net::SocketAddr;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Open a new connection for each redirect, and print the number of visits
    Visits(visits::Options),
    /// Send at a fixed rate, and print the redirects' median and p99 in ms, and the number of creates
    OpenLoop(open_loop::Options),
    /// Give one fixed answer to everything
    BareServer { address: SocketAddr },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    match Command::parse() {
        Command::Visits(options) => visits::run(options).await,
        Command::OpenLoop(options) => open_loop::run(&options),
        Command::BareServer { address } => bare_server::run(address).await,
    }
}
