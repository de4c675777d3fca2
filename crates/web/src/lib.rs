//! Hopwell over HTTP. Only this crate knows statuses, headers and the shapes on the wire.
//!
//! This crate is internal: its interface may change in any release.

mod admission;
mod api;
mod app;
mod client;
mod connection;
mod dashboard;
mod edge_log;
mod guarded_page;
mod header_lines;
mod host;
mod metrics;
mod operations;
mod page;
mod problem;
mod qr;
mod redirect;
mod report_csv;
mod report_query;
mod server;
mod shortcut;
mod socket;
mod worker;

pub use api::first_link_command;
pub use app::App;
pub use client::{Client, Proxies};
pub use dashboard::invitation_link;
pub use edge_log::receive_edge_log;
pub use server::{Limits, serve};
pub use worker::serve_worker;
