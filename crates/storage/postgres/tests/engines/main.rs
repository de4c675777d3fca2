//! Against real servers: `cargo xtask engines up postgres postgres-replica`. Some tests start
//! servers of their own, with the programs that this installs.

#![expect(clippy::unwrap_used, reason = "a failure in a test's set-up fails the test")]

mod clicks;
mod conformance;
mod connections;
mod failover;
mod feed;
mod migrations;
mod nodes;
mod plans;
mod pooler;
mod private;
mod replicas;
mod support;
mod tls;
